// SPDX-License-Identifier: Apache-2.0
/*
 * A thousand seeded nodes with their jobs, first healthy and then with one fault each. Left out is
 * what docs/internals/judging.md lists as undecidable.
 */

#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "base/text.h"
#include "support/host_scene.h"
#include "support/trial.h"

enum {
	RUNS = SEEDS(1000),
	MOST_RAILS = 16,
	STEPS_PER_SECOND = 20,
};

enum fault {
	NO_FAULT,
	RAIL_IDLE,
	RAIL_SLOW,
	RAIL_DIES_LATE, /* these three take a job that shows them */
	LINK_FALLS,
	LINK_FLAPS,
	HALF_RATE,
	BAD_CABLE,
	DISCARDS,
	LOSS,
	DEVICE_GONE,
	READS_STUCK,
	NO_VERBS,
	NO_ADDRESS, /* or a wrong partition */
	NARROW_SLOT,
	PCIE_ERRORS,
	FAULT_COUNT
};

struct job {
	size_t first, size;
	double rate, start, end, period, duty, phase;
	bool is_pipeline;
};

struct rail_plan {
	const struct job *job; /* or NULL */
	double share, start, end;
	struct consumer *rank;
};

struct node {
	unsigned short seed[3];
	struct trial *trial;
	size_t rail_count;
	size_t like_spares; /* storage adapters of the rails' own model */
	bool is_roce, shows_owners;
	unsigned int seconds;
	struct job jobs[MOST_RAILS];
	struct rail_plan rails[MOST_RAILS];
	enum fault fault;
	size_t victim;
	double fault_from;
};

static double between(struct node *node, double least, double most)
{
	return least + (most - least) * erand48(node->seed);
}

static size_t below(struct node *node, size_t count)
{
	return (size_t)between(node, 0, (double)count);
}

static void add_host_facts(struct node *node, struct port *port)
{
	struct host_facts *facts = scene_host(node->trial->scene);
	struct host_port *host = scene_host_port(node->trial->scene, port);
	struct pci_function *function = vec_push(&facts->functions);

	*function = (struct pci_function){ .role = PCI_ADAPTER,
		                           .link = { 32000, 16 },
		                           .max_link = { 32000, 16 } };
	TEXT_COPY(function->address, port->adapter.pci_address);
	TEXT_COPY(host->pci_address, function->address);
	host->gids_known = true;
	host->has_verbs_entry = ANSWER_YES;
	*vec_push(&facts->gids) = (struct host_gid){ port->serial, .address = "fe80::1" };
	if (!node->is_roce) {
		TEXT_COPY(host->pkeys, "ffff");
		return;
	}
	port->link.layer = LINK_ETHERNET;
	TEXT_FORMAT(port->link.netdev, "eth%u", port->serial);
	host->interface_mtu = 9000;

	struct host_gid *gid = vec_push(&facts->gids);

	*gid = (struct host_gid){ port->serial, 3, .roce_version = 2 };
	TEXT_FORMAT(gid->address, node->rail_count % 4 ? "fd00::%u" : "::ffff:10.0.%u.1",
	            port->serial);
}

/* Storage adapters, unplugged ports and spare virtual functions. */
static void add_bystanders(struct node *node)
{
	struct trial *trial = node->trial;
	const bool are_like_rails = node->rail_count % 8 == 0 && below(node, 2);

	for (size_t left = below(node, 3); left; left--) {
		struct port *port = trial_ports(trial, 1, 0);

		node->like_spares += are_like_rails;
		if (!are_like_rails)
			TEXT_FORMAT(port->adapter.board_id, "STORAGE%zu", left);
		add_host_facts(node, port);
	}
	if (below(node, 2)) {
		struct port *port = trial_ports(trial, 1, 0);

		port->link.state = PORT_DOWN;
		TEXT_COPY(port->adapter.board_id, "SPARE");
	}
	for (size_t left = below(node, 3); left; left--)
		TEXT_COPY(trial_ports(trial, 1, 0)->adapter.physical_function,
		          trial->ports[0]->adapter.pci_address);
}

static void plan_job(struct node *node, struct job *job)
{
	const double stagger = below(node, 2) ? between(node, 0, 1) : 0;

	job->rate = between(node, 2, 40) * GB;
	job->start = below(node, 3) ? -100 : between(node, -3, node->seconds);
	job->end = below(node, 3) ? 1e9 : between(node, fmax(job->start, 0), node->seconds + 3);
	job->period = between(node, 0.2, 6);
	job->duty = below(node, 2) ? 1 : between(node, 0.3, 0.9);
	job->phase = between(node, 0, 6);
	job->is_pipeline = job->size > 2 && !below(node, 4);
	for (size_t i = 0; i < job->size; i++) {
		const bool is_end = job->is_pipeline && (!i || i == job->size - 1);

		node->rails[job->first + i] =
			(struct rail_plan){ job, (is_end ? 0.5 : 1) * between(node, 0.93, 1.07),
			                    job->start + stagger * (double)i,
			                    .end = job->end + stagger * (double)i };
	}
}

static void build(struct node *node, unsigned int run)
{
	static const size_t rail_counts[] = { 1, 2, 3, 4, 4, 6, 8, 8, 8, 16 };
	void *state = NULL;

	*node = (struct node){ .seed = { 0x1b, (unsigned short)run,
		                         (unsigned short)(run * 40503) } };
	trial_setup(&state);
	node->trial = state;
	node->rail_count = rail_counts[below(node, ARRAY_SIZE(rail_counts))];
	node->is_roce = below(node, 2);
	node->shows_owners = below(node, 2);
	node->seconds = below(node, 4) ? 10 : 40;
	for (size_t i = 0; i < node->rail_count; i++)
		add_host_facts(node, trial_ports(node->trial, 1, 0));
	add_bystanders(node);
	for (size_t first = 0, size; first < node->rail_count; first += size) {
		const size_t left = node->rail_count - first;

		size = below(node, 2) ? left : 1 + below(node, left);
		/* Without owners, a share of one rail cannot be told from a fault. */
		if (!node->shows_owners && (size == 1 || left - size == 1))
			size = left;
		node->jobs[first] = (struct job){ first, .size = size };
		if (below(node, 5))
			plan_job(node, &node->jobs[first]);
	}
}

static double rate_at(struct node *node, size_t index, double time)
{
	const struct rail_plan *rail = &node->rails[index];
	const struct job *job = rail->job;

	if (!job || time < rail->start || time >= rail->end ||
	    fmod(time + job->phase, job->period) > job->duty * job->period)
		return 0;

	const double rate = job->rate * rail->share * between(node, 0.7, 1.3);

	if (index != node->victim || time < node->fault_from || !node->fault ||
	    node->fault > RAIL_DIES_LATE)
		return rate;
	return node->fault == RAIL_SLOW ? rate / 5 : 0;
}

/* A job's ranks connect together, and leave together. */
static void follow_rank(struct node *node, size_t index, double time)
{
	struct rail_plan *rail = &node->rails[index];
	struct trial *trial = node->trial;

	if (!node->shows_owners || !rail->job)
		return;
	if (!rail->rank && time + 1 > rail->job->start) {
		rail->rank = trial->users[index] =
			scene_process(trial->scene, "python3", 100 + (uint32_t)index);
		TEXT_FORMAT(rail->rank->identity.job, "%zu", 81234 + rail->job->first);
		scene_rail(rail->rank, trial->ports[index]);
	}
	if (trial->users[index] && time > node->rails[rail->job->first + rail->job->size - 1].end) {
		trial->users[index]->gone = true;
		trial->users[index] = NULL;
	}
}

static void break_host(struct node *node, const struct port *port)
{
	struct host_facts *facts = scene_host_anew(node->trial->scene);
	struct host_port *host = scene_host_port(node->trial->scene, port);
	struct pci_function *function = &facts->functions.items[node->victim];

	if (node->fault == NO_VERBS)
		host->has_verbs_entry = ANSWER_NO;
	else if (node->fault == NARROW_SLOT)
		function->link.lanes = 8;
	else if (node->fault == PCIE_ERRORS)
		function->corrected =
			(struct pci_errors){ 900, 900, node->trial->scene->draft->monotonic_ns };
	else if (node->is_roce)
		vec_keep(gid, &facts->gids, gid->port_serial != port->serial || !gid->index);
	else
		TEXT_COPY(host->pkeys, "8007");
}

static void apply_fault(struct node *node, bool is_new)
{
	struct port *port = node->trial->ports[node->victim];
	const uint64_t packets = (uint64_t)(node->trial->rates[node->victim] / 4096);

	if (node->fault == LINK_FALLS)
		port->link.state = PORT_DOWN;
	else if (node->fault == LINK_FLAPS)
		scene_count(
			&port->health[node->is_roce ? HEALTH_CARRIER_CHANGES : HEALTH_LINK_DOWNED],
			is_new ? 2 : 0);
	else if (node->fault == HALF_RATE)
		port->link.bytes_per_second.value = 25000000000;
	else if (node->fault == BAD_CABLE)
		scene_count(
			&port->health[node->is_roce ? HEALTH_RX_CRC_ERRORS : HEALTH_SYMBOL_ERROR],
			40);
	else if (node->fault == DISCARDS)
		scene_count(&port->health[HEALTH_PORT_XMIT_DISCARDS], 20 + packets / 10000);
	else if (node->fault == LOSS)
		scene_count(&port->health[HEALTH_PACKET_SEQ_ERR], 20 + packets / 50);
	else if (node->fault == DEVICE_GONE && is_new)
		scene_remove_port(port);
	else if (node->fault == READS_STUCK)
		port->stale = true;
	else if (node->fault >= NO_VERBS && is_new)
		break_host(node, port);
}

static void watch(struct node *node)
{
	struct trial *trial = node->trial;

	for (unsigned int second = 0; second < node->seconds; second++) {

		for (size_t i = 0; i < node->rail_count; i++) {
			follow_rank(node, i, second);
			trial->rates[i] = 0;
			for (int step = 0; step < STEPS_PER_SECOND; step++)
				trial->rates[i] +=
					rate_at(node, i, second + (double)step / STEPS_PER_SECOND) /
					STEPS_PER_SECOND;
		}
		if (second >= node->fault_from)
			apply_fault(node, second < node->fault_from + 1);
		trial_step(trial, 1);
	}
	trial_judge(trial);
}

/* A rail's traffic can only be faulted where enough rails of its job are busy for long enough. */
static bool can_be_decided(const struct node *node)
{
	const struct job *job = node->rails[node->victim].job;
	const bool has_majority = node->rail_count > 2;

	if (node->fault == HALF_RATE || node->fault == NO_ADDRESS)
		return has_majority && node->like_spares != 1;
	if (node->fault == LOSS)
		return job && job->start < -20 && job->end > node->seconds;
	if (node->fault > RAIL_DIES_LATE)
		return true;
	return job && job->size > 1 && job->start < -20 && job->end > node->seconds &&
	       (node->fault != RAIL_DIES_LATE || job->duty >= 1) &&
	       (node->shows_owners ||
	        (job->size == node->rail_count && has_majority && !job->is_pipeline &&
	         (!node->like_spares || node->fault == RAIL_SLOW)));
}

static void choose_fault(struct node *node)
{
	do {
		/* Traffic faults are seldom decidable, so they are drawn more often. */
		node->fault = (enum fault)(
			1 + below(node, below(node, 2) ? RAIL_DIES_LATE : FAULT_COUNT - 1));
		node->victim = below(node, node->rail_count);
	} while (!can_be_decided(node));
	node->fault_from = node->fault < RAIL_DIES_LATE ? 0 : between(node, 1, node->seconds - 4);
}

static void healthy_nodes_get_no_warning(void **state)
{
	unsigned int alarms = 0;
	struct node node;

	for (unsigned int run = 0; run < RUNS; run++) {
		build(&node, run);
		watch(&node);
		vec_each(finding, &node.trial->report.findings) {
			if (finding->severity > SEVERITY_INFO && alarms++ < 10)
				printf("# run %u: %s on %s: %s\n", run, finding->id,
				       finding->device, finding->message);
		}
		*state = node.trial;
		trial_teardown(state);
	}
	assert_int_equal(alarms, 0);
}

static void a_fault_is_named_on_its_device(void **state)
{
	unsigned int named = 0, of_traffic = 0;
	struct node node;

	for (unsigned int run = 0; run < RUNS; run++) {
		build(&node, run);
		choose_fault(&node);
		watch(&node);

		const finding_list *findings = &node.trial->report.findings;
		const char *device = node.trial->ports[node.victim]->adapter.name;
		const bool is_named =
			vec_find(finding, findings,
		                 finding->severity > SEVERITY_INFO &&
		                         text_equal(finding->device, device)) &&
			!vec_find(finding, findings,
		                  finding->severity > SEVERITY_INFO && finding->device[0] &&
		                          !text_equal(finding->device, device));

		named += is_named;
		of_traffic += node.fault <= RAIL_DIES_LATE;
		if (!is_named)
			printf("# run %u, fault %d on %s of %zu: %.150s\n", run, node.fault, device,
			       node.rail_count, node.trial->summary);
		*state = node.trial;
		trial_teardown(state);
	}
	printf("# %u of %d named, and no other device; %u were faults of traffic\n", named, RUNS,
	       of_traffic);
	assert_true(named >= RUNS * 98 / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(healthy_nodes_get_no_warning),
		cmocka_unit_test(a_fault_is_named_on_its_device),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
