// SPDX-License-Identifier: Apache-2.0
/* link-degraded: a link slower than its peers, or fewer or slower rails than asked for. */

#include <inttypes.h>

#include "base/text.h"
#include "diagnose/peers.h"
#include "diagnose/review.h"

enum {
	BYTES_PER_GIGABIT = 125000000,
	BOND_MEMBERS = 2,
};

/* One entry for each active link: virtual functions count with their parent, or as one. */
typedef port_list link_list;

static void add_link(link_list *links, const struct port *port,
                     const struct finding_options *options)
{
	if (port->link.state != PORT_ACTIVE || !port_is_rail(port, options))
		return;
	if (vec_find(known, links, port_shares_link(port, *known)))
		return;
	*vec_push(links) = port;
}

static uint64_t rate_of(const struct port *port)
{
	return port->link.bytes_per_second.value;
}

static bool meets_expectation(const struct port *port, const struct finding_options *options)
{
	/* A rate without lanes is the interface's, which counts every member. */
	const uint64_t capacity =
		rate_of(port) * (port_is_bond(port) && port->link.lanes.known ? BOND_MEMBERS : 1);

	return !capacity || capacity >= (uint64_t)options->expected_gbps * BYTES_PER_GIGABIT;
}

static void append_rate(struct finding *finding, const struct link *link)
{
	TEXT_APPEND(finding->message, "%s", link->rate);
	if (link->lanes.known && link->speed[0])
		TEXT_APPEND(finding->message, " (%" PRIu64 "X %s)", link->lanes.value, link->speed);
}

static struct finding *add_slow_link(struct report *report, const struct port *port)
{
	struct finding *finding =
		finding_add(&report->findings, "link-degraded", SEVERITY_WARNING, port);

	TEXT_COPY(finding->message, "the link runs at ");
	append_rate(finding, &port->link);
	TEXT_COPY(finding->hint,
	          "reseat or replace the cable, and compare the switch port's "
	          "settings; if it is slower by design, name the rails with --rails");
	return finding;
}

static bool comparable(const struct finding_options *options, const struct port *a,
                       const struct port *b)
{
	return rate_of(a) && rate_of(b) && port_is_bond(a) == port_is_bond(b) &&
	       ports_are_peers(a, b, options);
}

static size_t count_like(const struct finding_options *options, const link_list *links,
                         const struct port *port)
{
	size_t count = 0;

	vec_each(peer, links)
		count += rate_of(*peer) == rate_of(port) && comparable(options, port, *peer);
	return count;
}

static void compare_with_peers(const struct finding_options *options, struct report *report,
                               const link_list *links, const struct port *port)
{
	const struct port *model = NULL; /* one with the commonest of the higher rates */
	size_t faster = 0;
	size_t all = 0;

	vec_each(peer, links) {
		if (!comparable(options, port, *peer))
			continue;

		const size_t like =
			rate_of(*peer) > rate_of(port) ? count_like(options, links, *peer) : 0;

		all++;
		if (like > faster) {
			faster = like;
			model = *peer;
		}
	}
	if (!model)
		return;

	struct finding *finding = add_slow_link(report, port);

	TEXT_APPEND(finding->message, " while %zu of %zu rails run at ", faster, all);
	append_rate(finding, &model->link);
	/* Of two like links the slower is the odd one, and a fault may be the majority's. */
	const bool is_outvoted = most_rails(faster, all - 1, options);
	const bool may_be_by_design =
		is_full_set(faster) || is_full_set(count_like(options, links, port)) ||
		(faster < 2 && port->link.lanes.value >= model->link.lanes.value);

	if (!options->rails.count && !is_outvoted && may_be_by_design)
		finding->severity = SEVERITY_INFO;
}

/* Without --rails, a slow port is one of the expected rails if it is like those that are fine. */
static bool is_expected_rail(const struct finding_options *options, const link_list *links,
                             const struct port *port, size_t fine)
{
	if (options->rails.count || !fine)
		return true;
	return vec_find(peer, links,
	                fine < options->expected_rails && meets_expectation(*peer, options) &&
	                        ports_are_peers(port, *peer, options));
}

static void add_shortage(const struct finding_options *options, struct report *report, size_t found)
{
	struct finding *finding =
		finding_add(&report->findings, "link-degraded", SEVERITY_WARNING, NULL);

	TEXT_FORMAT(finding->message, "only %zu of the %u expected rails are active", found,
	            options->expected_rails);
	TEXT_COPY(finding->hint, "look for a port that is down in `ibtrace ports`, and for a "
	                         "missing adapter with `lspci` and in `dmesg`");
}

/* A pattern that matches nothing switches every comparison off, which must not pass for health. */
static void check_rails_match(const struct finding_options *options, struct report *report)
{
	if (!options->rails.count || !report->ports.count)
		return;
	if (vec_find(row, &report->ports, port_is_rail(row->port, options)))
		return;

	struct finding *finding =
		finding_add(&report->findings, "link-degraded", SEVERITY_WARNING, NULL);

	TEXT_COPY(finding->message, "no rail matches");
	vec_each(pattern, &options->rails)
		TEXT_APPEND(finding->message, " --rails %s", *pattern);
	TEXT_COPY(finding->hint, "compare it with the names in `ibtrace ports`: --rails takes one "
	                         "glob, such as 'mlx5_[0-7]', and can be repeated");
}

void judge_speeds(const struct finding_options *options, struct report *report)
{
	link_list links = { 0 };
	size_t fine = 0;
	size_t slow = 0;

	vec_each(row, &report->ports) {
		if (!port_is_virtual_function(row->port))
			add_link(&links, row->port, options);
	}
	vec_each(row, &report->ports) {
		if (port_is_virtual_function(row->port))
			add_link(&links, row->port, options);
	}
	vec_each(port, &links)
		fine += meets_expectation(*port, options);
	vec_each(port, &links) {
		if (meets_expectation(*port, options) ||
		    !is_expected_rail(options, &links, *port, fine)) {
			compare_with_peers(options, report, &links, *port);
			continue;
		}

		struct finding *finding = add_slow_link(report, *port);

		TEXT_APPEND(finding->message, ", not at the expected %u Gb/sec",
		            options->expected_gbps);
		slow++;
	}
	if (fine + slow < options->expected_rails)
		add_shortage(options, report, fine + slow);
	else
		check_rails_match(options, report);
	links.count = 0;
	vec_each(row, &report->ports) {
		if (row->port->link.role == ROLE_PLANE && row->port->link.state == PORT_ACTIVE)
			*vec_push(&links) = row->port;
	}
	vec_each(plane, &links)
		compare_with_peers(options, report, &links, *plane);
	vec_free(&links);
}
