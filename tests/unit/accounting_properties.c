// SPDX-License-Identifier: Apache-2.0
/* What must hold for any traffic. The seeds are fixed, and a failure names its own. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/fabric.h"

enum {
	SEEDS = 300,
	SECONDS = 12,
	PROCESSES = 4,
};

static uint64_t seed;
static uint64_t generator;

static uint64_t below(uint64_t limit)
{
	generator = generator * 6364136223846793005 + 1442695040888963407;
	return (generator >> 33) % limit;
}

#define require(condition)                                                                         \
	((condition) ? (void)0 : (print_error("seed %d: %s\n", (int)seed, #condition), fail()))

static void add_random_sender(struct fabric *fabric)
{
	const uint64_t size = (UINT64_C(8) << below(18)) + below(3) * 4;
	const enum role role = (enum role)below(FLUSHER + 1);

	fabric_add(fabric, (struct sender){
				   .pid = 1 + (uint32_t)below(PROCESSES),
				   .role = role,
				   .message_bytes = role == FLUSHER ? 4 : size,
				   .mtu = below(4) ? 4096 : 1024,
				   .unlisted = !below(6),
				   .probed = role <= READER && !below(4),
				   .resent_share = below(8) ? 0 : 0.3,
				   .psn[TX] = (uint32_t)below(1 << 24),
			   });
}

static void stir(struct fabric *fabric)
{
	if (!below(3))
		add_random_sender(fabric);
	vec_each(sender, &fabric->senders) {
		const double packet =
			(double)(sender->message_bytes < 1024 ? sender->message_bytes : 1024);

		if (!below(3))
			sender->bytes_per_second = below(3) ? packet * (double)below(2000000) : 0;
		sender->gone |= !sender->probed && !below(30);
		if (sender->gone)
			sender->bytes_per_second = 0;
		sender->rewind = below(10) ? 0 : (uint32_t)below(200);
	}
}

struct sums {
	uint64_t wire[DIRECTION_COUNT];
	uint64_t estimated[DIRECTION_COUNT];
	uint64_t consumed[PROCESSES + 1][DIRECTION_COUNT];
	int64_t unattributed[DIRECTION_COUNT];
};

static void check_and_add(const struct report *report, struct sums *sums)
{
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		const struct ledger *ledger = &report->ports.items[0].ledger[way];
		const struct books *books = &ledger->books;
		uint64_t estimated = 0;

		for (uint32_t pid = 1; pid <= PROCESSES; pid++) {
			const struct flow *flow = &rail_of(report, pid)->flow[way];

			require(flow->estimated_bytes <= flow->bytes);

			estimated += flow->estimated_bytes;
			sums->consumed[pid][way] += flow->bytes;
		}
		require(estimated == books->estimated_bytes);
		require(books->exact_bytes + estimated <= ledger->wire_bytes.value);
		require((int64_t)(books->exact_bytes + estimated + books->header_bytes) +
		                ledger->unattributed_bytes ==
		        (int64_t)ledger->wire_bytes.value);
		sums->wire[way] += ledger->wire_bytes.value;
		sums->estimated[way] += estimated;
		sums->unattributed[way] += ledger->unattributed_bytes;
	}
}

static void books_balance_and_windows_add_up(void **state)
{
	uint64_t estimated = 0;

	for (seed = 1; seed <= SEEDS; seed++) {
		struct sums windows = { 0 };
		struct sums span = { 0 };

		generator = seed;
		fabric_open(state);

		struct fabric *fabric = *state;

		fabric->revisits = (unsigned int)below(4);
		add_random_sender(fabric);
		for (int second = 0; second < SECONDS; second++) {
			stir(fabric);
			fabric_run(fabric, 1);
			check_and_add(fabric_last_second(fabric), &windows);
		}
		check_and_add(fabric_report(fabric), &span);
		require(memcmp(&windows, &span, sizeof(span)) == 0);
		require(span.wire[TX] == fabric->bytes[TX] && span.wire[RX] == fabric->bytes[RX]);
		for (uint32_t pid = 1; pid <= PROCESSES; pid++) {
			const struct flow *flow = rail_of(fabric_report(fabric), pid)->flow;

			require(flow[TX].unsized_packets + flow[RX].unsized_packets <=
			        flow[TX].packets + flow[RX].packets);
		}
		estimated += span.estimated[TX];
		fabric_close(state);
	}
	assert_true(estimated > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(books_balance_and_windows_add_up) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
