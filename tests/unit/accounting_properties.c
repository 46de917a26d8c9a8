// SPDX-License-Identifier: Apache-2.0
/* What must hold for any traffic. The seeds are fixed, and a failure names its own. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/fabric.h"
#include "support/scene.h"

enum {
	MIXES = SEEDS(10000),
	SECONDS = 8,
	PROCESSES = 4,
};

/* Each level knows all that the one before does. */
enum level {
	PSNS_ALONE,
	WITH_MESSAGES,
	WITH_OWNERS,
	WITH_RINGS,
	LEVEL_COUNT
};

static uint64_t seed;
static uint64_t generator;
static enum level level;

static uint64_t below(uint64_t limit)
{
	generator = generator * 6364136223846793005 + 1442695040888963407;
	return (generator >> 33) % limit;
}

#define require(condition)                                                                         \
	((condition)                                                                               \
	         ? (void)0                                                                         \
	         : (print_error("seed %d, level %d: %s\n", (int)seed, level, #condition), fail()))

/* One mix: what is the same at every level, and what its run gave. */
struct mix {
	bool has_skew;
	bool has_probes;
	uint64_t truth[PROCESSES + 1][DIRECTION_COUNT]; /* so far */
	uint64_t widths[SECONDS][PROCESSES + 1][DIRECTION_COUNT];
	uint64_t summed[PROCESSES + 1][DIRECTION_COUNT];
};

static void add_random_sender(struct fabric *fabric, const struct mix *mix)
{
	const uint64_t size = (UINT64_C(8) << below(18)) + below(3) * 4;
	const enum role role = (enum role)below(READ_TARGET + 1);
	const bool is_hidden = !below(5);
	const uint32_t depth = below(4) ? 1U << below(24) : 0;
	struct sender *sender =
		fabric_add(fabric, (struct sender){ .role = role, .message_bytes = size });

	/* Without DEVX, what is not listed is some other process's. */
	sender->pid =
		is_hidden && !fabric->has_devx ? PROCESSES + 1 : 1 + (uint32_t)below(PROCESSES);
	sender->unlisted = is_hidden;
	sender->is_devx = is_hidden && fabric->has_devx;
	sender->ring_depth = level >= WITH_RINGS ? depth : 0;
	sender->mtu = below(4) ? 4096 : 1024;
	sender->probed = mix->has_probes && role <= READER && !is_hidden && !below(3);
	sender->resent_share = below(8) ? 0 : 0.3;
	sender->psn[TX] = (uint32_t)below(1 << 24);
}

static void stir(struct fabric *fabric, const struct mix *mix)
{
	if (!below(3))
		add_random_sender(fabric, mix);
	fabric->lag_seconds = mix->has_skew && below(2) ? 0.001 * (double)below(200) : 0;
	vec_each(sender, &fabric->senders) {
		const double packet =
			(double)(sender->message_bytes < 1024 ? sender->message_bytes : 1024);

		if (!below(3))
			sender->bytes_per_second = below(3) ? packet * (double)below(2000000) : 0;
		/* It has sent its last in the second that found it gone. */
		if (sender->gone)
			sender->bytes_per_second = 0;
		/* Only probes or a walk find a QP that no sample ever saw. */
		sender->gone |= !below(20) && !sender->probed && !mix->has_skew &&
		                (sender->queries || sender->unlisted);
		sender->rewind = mix->has_skew && sender->resent_share > 0 &&
		                                 sender->bytes_per_second > 1e8 && !below(3)
		                         ? (uint32_t)below(200)
		                         : 0;
	}
}

/* Work whose size is read counts when it is posted, which skew sets apart from the counters. */
static uint64_t leeway_of(const struct fabric *fabric, uint32_t pid, enum direction way)
{
	uint64_t bytes = 0;

	vec_each(sender, &fabric->senders) {
		if (sender->pid == pid && (sender->probed || sender->ring_depth))
			bytes += sender->carried_bytes[way] - sender->counted_bytes[way] +
			         (uint64_t)sender->rewind * sender->mtu;
	}
	return bytes;
}

static void check_books(const struct report *report, enum direction way)
{
	const struct ledger *ledger = &report->ports.items[0].ledger[way];
	uint64_t estimated = 0;

	vec_each(consumer, &report->consumers)
		estimated += consumer->rails.items[0].flow[way].estimated_bytes;
	require(estimated == ledger->books.estimated_bytes);
}

static void check_second(struct fabric *fabric, struct mix *mix, size_t second,
                         uint64_t leeways[PROCESSES + 1][DIRECTION_COUNT])
{
	const struct report *report = fabric_last_second(fabric);

	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		check_books(report, way);
		for (uint32_t pid = 1; pid <= PROCESSES; pid++) {
			const struct rail *rail = rail_of(report, pid);
			const struct flow *flow = &rail->flow[way];
			const uint64_t leeway = leeways[pid][way] + leeway_of(fabric, pid, way);
			uint64_t total = 0;

			vec_each(sender, &fabric->senders)
				total += sender->pid == pid ? sender->counted_bytes[way] : 0;

			const uint64_t truth = total - mix->truth[pid][way];

			mix->truth[pid][way] = total;
			mix->summed[pid][way] += flow->bytes;
			mix->widths[second][pid][way] = UINT64_MAX;
			leeways[pid][way] = leeway_of(fabric, pid, way);
			if (!rail_bounds_are_known(rail, way))
				continue;
			require(flow->bytes_min <= truth + leeway);
			require(truth <= flow->bytes_max + leeway);
			require(flow->bytes_min <= flow->bytes && flow->bytes <= flow->bytes_max);
			mix->widths[second][pid][way] = flow->bytes_max - flow->bytes_min;
		}
	}
}

static void run_mix(void **state, struct mix *mix)
{
	uint64_t leeways[PROCESSES + 1][DIRECTION_COUNT] = { 0 };

	generator = seed;
	fabric_open(state);

	struct fabric *fabric = *state;

	*mix = (struct mix){ .has_skew = below(2), .has_probes = !below(3) };
	fabric->revisits = (unsigned int)below(3);
	fabric->qp_rate = below(6) ? 0 : 2;
	fabric->has_devx = below(4);
	fabric->counts_messages = level >= WITH_MESSAGES;
	fabric->walks = fabric->has_devx && level >= WITH_OWNERS;
	for (uint64_t count = 1 + below(4); count; count--)
		add_random_sender(fabric, mix);
	fabric_run(fabric, 0);
	for (size_t second = 0; second < SECONDS; second++) {
		stir(fabric, mix);
		fabric_run(fabric, 1);
		check_second(fabric, mix, second, leeways);
	}
	for (uint32_t pid = 1; pid <= PROCESSES; pid++) {
		const struct flow *flow = rail_of(fabric_report(fabric), pid)->flow;

		require(flow[TX].bytes == mix->summed[pid][TX] &&
		        flow[RX].bytes == mix->summed[pid][RX]);
	}
	fabric_close(state);
}

static void the_truth_stays_within_bounds_that_evidence_only_narrows(void **state)
{
	uint64_t narrowed[LEVEL_COUNT] = { 0 };

	for (seed = 1; seed <= MIXES; seed++) {
		struct mix mixes[LEVEL_COUNT];

		for (level = 0; level < LEVEL_COUNT; level++) {
			run_mix(state, &mixes[level]);

			const uint64_t *widths = &mixes[level].widths[0][0][0];
			const uint64_t *before = &mixes[level ? level - 1 : 0].widths[0][0][0];

			/* Under skew, a ring bounds what was posted and a PSN what was sent. */
			if (level == WITH_RINGS && mixes[level].has_skew)
				continue;
			for (size_t i = 0; i < sizeof(mixes->widths) / sizeof(*widths); i++) {
				/* Each is rounded outwards. */
				require(widths[i] == UINT64_MAX || before[i] == UINT64_MAX ||
				        widths[i] <= before[i] + 2);
				narrowed[level] += widths[i] < before[i];
			}
		}
	}
	for (level = WITH_MESSAGES; level < LEVEL_COUNT; level++)
		assert_true(narrowed[level] > MIXES);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		the_truth_stays_within_bounds_that_evidence_only_narrows) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
