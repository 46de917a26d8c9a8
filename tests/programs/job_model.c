// SPDX-License-Identifier: Apache-2.0
/*
 * job_model SEED
 *
 * Prints the reports of 1,024 nodes that run one synchronous job with one fault, and on standard
 * error "CULPRIT OTHER_END SHAPE FAULT". It models the job: who sends to whom, how long that takes
 * on the links that there are, and how far each rank gets before it must wait. Odd seeds hide the
 * QPs' peers, as DEVX does.
 */

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	NODES = 1024,
	SECONDS = 10,
	STEP_BYTES = 256 << 20,
	REQUEST_BYTES = 1 << 17,
	NOTABLE_ROUTES = 4,
	STEPS_DONE = 777,
};

#define LINK_BYTES_PER_SECOND 48e9
#define TICKS_PER_SECOND      2.5e8

enum shape {
	RING,
	TREE,
	ALL_TO_ALL,
	SHAPE_COUNT
};
/* Nobody can place the last two without knowing the peers. */
enum fault {
	STOPPED,
	BLOCKED,
	SPINNING,
	KILLED,
	BLACK_HOLE,
	SLOW_PORT,
	SLOW_SENDER,
	SLOW_RECEIVER,
	SLOW_ROUTE,
	FAULT_COUNT
};

static enum shape shape;
static enum fault fault;
static int culprit, other_end;
static bool knows_peers;
static unsigned int seed;
static int entered[NODES]; /* the step that each rank is in */

static double noise(void)
{
	return 0.85 + 0.3 * rand_r(&seed) / RAND_MAX;
}

static bool sends_to(int from, int to)
{
	if (shape == TREE)
		return from != to &&
		       ((from && (from - 1) / 2 == to) || (to && (to - 1) / 2 == from));
	return shape == RING ? to == (from + 1) % NODES : from != to;
}

static int peers_of(int node, int *peers)
{
	int count = 0;

	for (int peer = 0; peer < NODES; peer++) {
		if (sends_to(node, peer) || sends_to(peer, node))
			peers[count++] = peer;
	}
	return count;
}

static bool is_below(int node, int ancestor)
{
	while (node > ancestor)
		node = (node - 1) / 2;
	return node == ancestor;
}

/* A rank ends a step only once its neighbours have entered it. In a ring, that is all it needs. */
static void let_ranks_run(void)
{
	for (int node = 0; node < NODES; node++) {
		const int apart = abs(node - culprit);

		entered[node] = STEPS_DONE + (shape != RING       ? node != culprit
		                              : apart < NODES / 2 ? apart
		                                                  : NODES - apart);
	}
}

/* One clearance for each sender on entering a step, and four WRITEs once cleared and ready. */
static int position_of(int node, const int *peers, int count)
{
	int blocks = 0;

	for (int i = 0; i < count; i++) {
		const int peer = peers[i];
		const bool is_ready = shape != TREE || (peer < node && !is_below(culprit, node));
		const int cleared = entered[peer] < entered[node] ? entered[peer] : entered[node];

		blocks += sends_to(peer, node) ? entered[node] : 0;
		blocks += sends_to(node, peer) ? 4 * (is_ready ? cleared : STEPS_DONE) : 0;
	}
	return blocks & 0xffff;
}

/* How many times slower than a healthy link the data goes, and whether the sender is why. */
static double slowness(int from, int to, bool *is_own)
{
	*is_own = from == culprit && (fault == SLOW_PORT || fault == SLOW_SENDER);
	if (*is_own || (to == culprit && (fault == SLOW_PORT || fault == SLOW_RECEIVER)))
		return shape == ALL_TO_ALL && !*is_own ? 3.0 * NODES : 4;
	if (fault == SLOW_ROUTE && from == culprit && to == other_end)
		return shape == ALL_TO_ALL ? 3.0 * NODES : 8;
	return 1;
}

struct route {
	int peer;
	double bytes, busy;
	bool is_stuck;
};

static int longest_first(const void *left, const void *right)
{
	const struct route *a = left, *b = right;

	return a->is_stuck != b->is_stuck ? b->is_stuck - a->is_stuck
	                                  : (a->busy < b->busy) - (a->busy > b->busy);
}

static void print_route(const struct route *route, bool is_first)
{
	printf("%s{", is_first ? "" : ",");
	if (route->peer >= 0)
		printf(knows_peers ? "\"peer\":\"lid %d\"," : "\"qpn\":%d,", route->peer + 1);
	printf("\"qp_count\":1,\"requests\":%.0f,\"bytes\":%.0f,\"busy_fraction\":%f,\"oldest_"
	       "outstanding_ns\":%.0f}",
	       route->bytes / REQUEST_BYTES, route->bytes, route->busy,
	       route->is_stuck ? SECONDS * 1e9 : 0);
}

static void print_process(int node, struct route *routes, const int *peers, int count, double bytes)
{
	static const char *const states[FAULT_COUNT] = { "stopped", "blocked" };
	struct route others = { -1, 0, 0, false };

	printf("{\"name\":\"python\",\"pid\":4242,\"job\":\"7\",\"rank\":%d,\"world_size\":%d,"
	       "\"state\":\"%s\","
	       "\"state_ns\":1e10,\"cpu_ns\":%.0f,\"rails\":[{\"device\":\"mlx5_0\",\"port\":1,"
	       "\"qp_count\":%d,"
	       "\"tx_packets\":%.0f,\"rx_packets\":%.0f,\"idle_ns\":%s,\"ring_position\":%d,\"busy_"
	       "fraction\":0,\"routes\":[",
	       node, NODES, node == culprit && states[fault] ? states[fault] : "running",
	       node == culprit && states[fault] ? 0 : SECONDS * 1e9, count, bytes / 4096,
	       bytes / 4096, bytes > 0 ? "0" : "null", position_of(node, peers, count));
	qsort(routes, (size_t)count, sizeof(*routes), longest_first);
	for (int i = 0; i < count; i++) {
		if (i < NOTABLE_ROUTES)
			print_route(&routes[i], !i);
		else
			others = (struct route){ -1, others.bytes + routes[i].bytes,
				                 others.busy + routes[i].busy,
				                 others.is_stuck || routes[i].is_stuck };
	}
	if (count > NOTABLE_ROUTES)
		print_route(&others, false);
	printf("]}]}");
}

/* Every rank makes the steps that the slowest allows. */
static void print_node(int node)
{
	static struct route routes[NODES];
	static int peers[NODES];
	const int count = peers_of(node, peers);
	const double each = (double)STEP_BYTES / (shape == RING   ? 1
	                                          : shape == TREE ? 3
	                                                          : NODES - 1);
	const double steps =
		fault <= BLACK_HOLE ? 0 : SECONDS / (6.0 * STEP_BYTES / LINK_BYTES_PER_SECOND);
	double bytes = 0, held_back = 0;
	int timeouts = 0;

	for (int i = 0; i < count; i++) {
		bool is_own;
		const double slower = slowness(node, peers[i], &is_own);
		const double sent = sends_to(node, peers[i]) ? each * steps : 0;
		const double seconds = sent / LINK_BYTES_PER_SECOND * noise();
		const bool is_lost = peers[i] == culprit ? fault == KILLED || fault == BLACK_HOLE
		                                         : node == culprit && fault == BLACK_HOLE;

		routes[i] = (struct route){ peers[i], sent, seconds * slower / SECONDS,
			                    is_lost && sends_to(node, peers[i]) };
		bytes += sent;
		held_back += is_own ? 0 : seconds * (slower - 1);
		timeouts += 2 * routes[i].is_stuck;
	}
	printf("{\"schema\":1,\"hostname\":\"n%d\",\"seconds\":%d,\"adapters\":[{\"name\":\"mlx5_"
	       "0\",\"ports\":[{"
	       "\"port_number\":1,\"state\":\"Active\",\"lid\":%d,\"tx_bytes_per_second\":%.0f,"
	       "\"rx_bytes_per_second\":%.0f,"
	       "\"health\":{\"port_xmit_wait\":{\"change\":%.0f},\"local_ack_timeout_err\":{"
	       "\"change\":%d}}}]}],\"consumers\":[",
	       node, SECONDS, node + 1, bytes / SECONDS, bytes / SECONDS,
	       held_back * TICKS_PER_SECOND, timeouts);
	if (node != culprit || fault != KILLED)
		print_process(node, routes, peers, count, bytes);
	puts("]}");
}

int main(int argc, char **argv)
{
	static int peers[NODES];

	seed = argc > 1 ? (unsigned int)strtoul(argv[1], NULL, 10) : 0;
	knows_peers = seed % 2 == 0;
	shape = (enum shape)(rand_r(&seed) % SHAPE_COUNT);
	fault = (enum fault)(rand_r(&seed) % (knows_peers ? FAULT_COUNT : SLOW_RECEIVER));
	culprit = rand_r(&seed) % NODES;
	for (int i = peers_of(culprit, peers); i--;)
		other_end = sends_to(culprit, peers[i]) ? peers[i] : other_end;
	let_ranks_run();
	for (int node = 0; node < NODES; node++)
		print_node(node);
	fprintf(stderr, "%d %d %d %d\n", culprit, fault == SLOW_ROUTE ? other_end : culprit, shape,
	        fault);
	return 0;
}
