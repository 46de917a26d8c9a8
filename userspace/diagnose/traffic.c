// SPDX-License-Identifier: Apache-2.0
/* rail-idle and rail-skew: a rail that stays behind its peers. */

#include "base/text.h"
#include "diagnose/peers.h"
#include "diagnose/review.h"

/* One rail's traffic, with that of its virtual functions. */
struct load {
	const struct port *port;
	double floor;
	double rates[MOST_MOMENTS]; /* in the slice that ends at that moment; negative: unknown */
	double mean;                /* negative: unknown */
	size_t bursts;
	uint32_t process_qps;
	uint32_t claimed_serial; /* the function on which a busy job had QPs the longest */
	uint64_t claimed_ns;
};

struct survey {
	struct watch *watch;
	struct report *report;
	size_t first; /* the moment at which the slices under review begin */
	size_t end;
	VEC(struct load) loads;
};

/* How one rail stands among its peers. */
struct standing {
	VEC(const struct load *) leaders; /* the peers that keep the usual pace */
	size_t rail_count;
	double usual;
	uint64_t lagging_ns;
	bool took_a_turn; /* it was busy while they rested */
};

static uint64_t slice_ns(const struct survey *survey, size_t slice)
{
	const struct moment *moments = survey->watch->moments.items;

	return moments[slice].ns - moments[slice - 1].ns;
}

static uint64_t surveyed_ns(const struct survey *survey)
{
	const struct moment *moments = survey->watch->moments.items;

	return moments[survey->end - 1].ns - moments[survey->first].ns;
}

static double slice_rate(const struct survey *survey, const struct port *port, size_t slice)
{
	const struct moment *moments = survey->watch->moments.items;

	return rate_between(moment_mark(&moments[slice - 1], port->serial),
	                    moment_mark(&moments[slice], port->serial));
}

static bool node_was_busy(const struct survey *survey, size_t slice)
{
	return vec_find(row, &survey->report->ports,
	                slice_rate(survey, row->port, slice) >= busy_floor(row->port));
}

/* Quiet seconds do not count towards the horizon, so a finding outlasts a job's pauses. */
static size_t first_moment(const struct survey *survey)
{
	const history *moments = &survey->watch->moments;
	const size_t window = history_index_at(moments, survey->report->earlier->monotonic_ns);
	const size_t oldest = history_index_at(moments, look_back(survey->report, MEMORY_NS));
	size_t first = survey->end - 1;

	for (uint64_t busy_ns = 0; first > oldest; first--) {
		if (first <= window && busy_ns + NS_PER_SECOND / 2 >= HORIZON_NS)
			break;
		if (node_was_busy(survey, first))
			busy_ns += slice_ns(survey, first);
	}
	return first;
}

static void add_function(const struct survey *survey, struct load *load, const struct port *port)
{
	const struct moment *moments = survey->watch->moments.items;
	const struct mark *earliest = moment_mark(&moments[survey->first], port->serial);
	const struct mark *latest = moment_mark(&moments[survey->end - 1], port->serial);
	const uint64_t claimed_ns =
		latest ? excess_u64(latest->claimed_ns, earliest ? earliest->claimed_ns : 0) : 0;

	for (size_t slice = survey->first + 1; slice < survey->end; slice++) {
		const double rate = slice_rate(survey, port, slice);

		if (port == load->port)
			load->rates[slice] = rate;
		else if (rate > 0 && load->rates[slice] >= 0)
			load->rates[slice] += rate;
	}
	load->process_qps += watch_port(survey->watch, port->serial)->process_qps;
	if (claimed_ns > load->claimed_ns) {
		load->claimed_ns = claimed_ns;
		load->claimed_serial = port->serial;
	}
}

static void add_port(struct survey *survey, const struct port *port)
{
	struct load *load = NULL;

	vec_each(known, &survey->loads) {
		if (port_shares_link(port, known->port))
			load = known;
	}
	if (!load && port->link.state == PORT_ACTIVE &&
	    port_is_rail(port, survey->watch->options)) {
		load = vec_push(&survey->loads);
		load->port = port;
		load->floor = busy_floor(port);
	}
	if (load)
		add_function(survey, load, port);
}

static void sum_up(const struct survey *survey, struct load *load)
{
	double bytes = 0;
	double seconds = 0;
	bool was_busy = false;

	for (size_t slice = survey->first + 1; slice < survey->end; slice++) {
		const double rate = load->rates[slice];

		if (rate < 0)
			continue;
		bytes += rate * seconds_from_ns(slice_ns(survey, slice));
		seconds += seconds_from_ns(slice_ns(survey, slice));
		load->bursts += rate >= load->floor && !was_busy;
		was_busy = rate >= load->floor;
	}
	load->mean = seconds > 0 ? bytes / seconds : -1;
}

static void gather_loads(struct survey *survey)
{
	vec_each(row, &survey->report->ports) {
		if (!port_is_virtual_function(row->port))
			add_port(survey, row->port);
	}
	vec_each(row, &survey->report->ports) {
		if (port_is_virtual_function(row->port))
			add_port(survey, row->port);
	}
	vec_each(load, &survey->loads)
		sum_up(survey, load);
}

/* Another link rate means another network, unless the user or the job says that it does not. */
static bool comparable(const struct survey *survey, const struct load *load,
                       const struct load *peer)
{
	const struct finding_options *options = survey->watch->options;

	return peer != load && peer->mean >= 0 &&
	       ports_are_peers(load->port, peer->port, options) &&
	       (options->rails.count || load->claimed_ns ||
	        !link_rates_differ(&load->port->link, &peer->port->link));
}

static void find_leaders(const struct survey *survey, const struct load *load,
                         struct standing *standing)
{
	VEC(double) rates = { 0 };

	standing->rail_count = 1;
	vec_each(peer, &survey->loads) {
		if (!comparable(survey, load, peer))
			continue;
		standing->rail_count++;
		if (peer->bursts) {
			*vec_push(&rates) = peer->mean;
			*vec_push(&standing->leaders) = peer;
		}
	}
	standing->usual = usual_rate(rates.items, rates.count);
	for (size_t i = standing->leaders.count; i-- > 0;) {
		if (lag_of(standing->leaders.items[i]->mean, standing->usual, LAG_NONE))
			vec_remove(&standing->leaders, i);
	}
	vec_free(&rates);
}

/*
 * Rails that take turns have all been busy when their totals are compared, but not together. A
 * second counts against a rail only if most leaders were busy in it, or each has had two turns.
 */
static void time_the_lag(const struct survey *survey, const struct load *load,
                         struct standing *standing)
{
	const size_t leaders = standing->leaders.count;
	bool came_round = true;

	vec_each(leader, &standing->leaders)
		came_round &= (*leader)->bursts > 1;
	for (size_t slice = survey->first + 1; slice < survey->end; slice++) {
		const double own = load->rates[slice];
		double pace = 0;
		size_t busy = 0;

		vec_each(leader, &standing->leaders) {
			const double rate = (*leader)->rates[slice];

			pace += (rate < 0 ? (*leader)->mean : rate) / (double)leaders;
			busy += rate >= (*leader)->floor;
		}
		if (own >= 0 && lag_of(own, pace, LAG_SKEW) &&
		    busy > (came_round ? 0 : leaders / 2))
			standing->lagging_ns += slice_ns(survey, slice);
		if (own >= load->floor && own >= standing->usual && lag_of(pace, own, LAG_NONE))
			standing->took_a_turn = true;
	}
}

static bool is_claimed(const struct load *load, const struct standing *standing)
{
	return load->claimed_ns && 2 * load->claimed_ns >= standing->lagging_ns;
}

static bool most_are_busy(const struct survey *survey, const struct load *load,
                          const struct standing *standing)
{
	const struct finding_options *options = survey->watch->options;
	const bool may_be_spare = port_is_virtual_function(load->port) && !options->rails.count;

	return !may_be_spare && most_rails(standing->leaders.count, standing->rail_count, options);
}

static void explain(const struct survey *survey, const struct load *load,
                    const struct standing *standing, enum lag lag, struct finding *finding)
{
	static const char binding[] = "check that the job may use this rail: NCCL_IB_HCA, "
				      "UCX_NET_DEVICES, and the devices that its container has";
	const char *device = load->port->adapter.name;
	/* The rail's trickle may or may not be theirs. */
	const char *idle = load->mean > 0 ? "not moving, or barely" : "not moving";
	const char *motion = lag == LAG_IDLE ? idle : "moving slowly";

	if (is_claimed(load, standing)) {
		const struct port_record *record = watch_port(survey->watch, load->claimed_serial);

		finding->pid = record->claimant_pid;
		TEXT_APPEND(finding->message,
		            "; the busy job has QPs on it that are %s (%u of %s, pid %u)", motion,
		            record->claimant_qps, record->claimant, record->claimant_pid);
	} else if (load->process_qps) {
		TEXT_APPEND(finding->message, "; processes have QPs on it that are %s (%u)", motion,
		            load->process_qps);
	} else {
		TEXT_APPEND(finding->message, load->port->qp_count.known
		                                      ? "; no process has a visible QP on it"
		                                      : "; QPs cannot be listed here");
		TEXT_FORMAT(finding->hint, "%s%s", binding,
		            lag == LAG_IDLE && load->port->qp_count.known
		                    ? ""
		                    : "; if it does, test the path with ib_write_bw");
		return;
	}
	TEXT_FORMAT(finding->hint,
	            "see where its QPs lead with `ibtrace procs --qps -d %s`, then test that path "
	            "with `ib_write_bw -d %s`",
	            device, device);
}

static void add_finding(const struct survey *survey, const struct load *load,
                        const struct standing *standing, enum lag lag, bool persists)
{
	const struct finding_options *options = survey->watch->options;
	const bool matters = is_claimed(load, standing) || most_are_busy(survey, load, standing);
	const size_t leaders = standing->leaders.count;
	struct finding *finding =
		finding_add(&survey->report->findings, lag_finding_id(lag),
	                    matters && persists ? SEVERITY_WARNING : SEVERITY_INFO, load->port);

	TEXT_FORMAT(finding->message, "carried %s over %.0f s while %zu of %zu rails carried %s%s",
	            finding_rate(options, load->mean).text, seconds_from_ns(surveyed_ns(survey)),
	            leaders, standing->rail_count, finding_rate(options, standing->usual).text,
	            leaders > 1 ? " each" : "");
	explain(survey, load, standing, lag, finding);
	if (!matters)
		TEXT_COPY(finding->hint,
		          "nothing, if the job does not need this rail or it serves "
		          "storage; otherwise check NCCL_IB_HCA and UCX_NET_DEVICES");
	else if (!persists)
		TEXT_COPY(finding->hint, "this is too short to tell from a burst: `ibtrace doctor` "
		                         "watches for ten seconds");
}

/* Gives the lag that stands from now on. */
static enum lag judge_load(const struct survey *survey, const struct load *load, enum lag before)
{
	struct standing standing = { 0 };
	enum lag lag = LAG_NONE;

	if (load->mean >= 0) {
		find_leaders(survey, load, &standing);
		lag = lag_of(load->mean, standing.usual, before);
	}
	if (lag)
		time_the_lag(survey, load, &standing);
	if (lag == LAG_SKEW && standing.took_a_turn && !before)
		lag = LAG_NONE;

	const uint64_t watched_ns =
		excess_u64(survey->report->later->monotonic_ns, survey->watch->first_ns);
	const bool persists = standing.lagging_ns >= (before ? 1 : persistence_ns(survey->report));
	const bool from_the_start = standing.lagging_ns >= max_u64(watched_ns, ABOUT_SECONDS(1));

	if (lag && (persists || from_the_start))
		add_finding(survey, load, &standing, lag, persists);
	vec_free(&standing.leaders);
	return persists ? lag : LAG_NONE;
}

void judge_traffic(struct watch *watch, struct report *report)
{
	struct survey survey = { .watch = watch, .report = report, .end = watch->moments.count };

	if (survey.end < 2 || report->ports.count < 2)
		return;
	survey.first = first_moment(&survey);
	gather_loads(&survey);
	vec_each(load, &survey.loads) {
		const uint32_t serial = load->port->serial;
		const enum lag lag = judge_load(&survey, load, watch_port(watch, serial)->lag);

		watch_port(watch, serial)->lag = lag;
	}
	vec_free(&survey.loads);
}
