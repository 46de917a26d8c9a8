// SPDX-License-Identifier: Apache-2.0
#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/loop.h"
#include "cli/screen.h"
#include "feed/recorded.h"
#include "model/format.h"

/* Snapshots played before the target of a seek, so that charts and findings have their past. */
#define RUN_UP_SNAPSHOTS 60
/* A gap in the recording is not sat through. */
#define LONGEST_WAIT_NS (2 * NS_PER_SECOND)
/* When it cannot keep up, the screen and the keys still get their turn this often. */
#define LONGEST_BURST_NS (100 * NS_PER_MS)

struct player {
	struct feed feed; /* first, so that the one is the other */
	struct feed *source;
	const struct span *span;
	uint64_t run_up_ns;

	double speed;
	bool is_paused;
	bool has_ended;
	bool has_jumped;
	unsigned int windows_owed; /* played at once, even while paused */
	uint64_t target_ns;        /* so is all up to this wall clock; 0: nothing */

	uint64_t shown_ns;    /* the wall clock at the end of the window on the screen */
	uint64_t recorded_ns; /* the monotonic time of the latest snapshot, as recorded */
	uint64_t played_ns;   /* and when it was due here */
	uint64_t burst_started_ns;
};

/* 0 waits for a key. */
static enum feed_status wait_until(struct player *player, uint64_t time_ns)
{
	player->burst_started_ns = 0;
	timerfd_settime(player->feed.ready, TFD_TIMER_ABSTIME,
	                &(struct itimerspec){ .it_value = timespec_from_ns(time_ns) }, NULL);
	return FEED_WAITING;
}

static enum feed_status play(struct player *player, struct feed_item *item, uint64_t due_ns)
{
	if (player->source->next(player->source, item) != FEED_SNAPSHOT) {
		player->has_ended = true;
		player->windows_owed = 0;
		return wait_until(player, 0);
	}
	player->has_jumped = item->starts_over;
	player->recorded_ns = item->snapshot->monotonic_ns;
	player->played_ns = due_ns;
	if (item->closes_window) {
		player->shown_ns = item->snapshot->wall_ns;
		player->windows_owed -= player->windows_owed > 0;
	}
	return FEED_SNAPSHOT;
}

static enum feed_status next(struct feed *feed, struct feed_item *item)
{
	struct player *player = (struct player *)feed;
	const struct snapshot *coming = player->span->next.snapshot;
	const uint64_t now = monotonic_ns();

	if (!coming || player->windows_owed || coming->wall_ns <= player->target_ns)
		return play(player, item, now);
	player->target_ns = 0;
	if (player->is_paused)
		return wait_until(player, 0);

	const uint64_t step_ns =
		min_u64(coming->monotonic_ns - player->recorded_ns, LONGEST_WAIT_NS);
	const uint64_t due_ns = player->played_ns + (uint64_t)((double)step_ns / player->speed);

	if (due_ns > now)
		return wait_until(player, due_ns);
	if (!player->burst_started_ns)
		player->burst_started_ns = now;
	if (now - player->burst_started_ns > LONGEST_BURST_NS)
		return wait_until(player, now);
	return play(player, item, max_u64(due_ns, excess_u64(now, LONGEST_BURST_NS)));
}

static void seek(struct player *player, uint64_t wall_ns)
{
	const struct span *span = player->span;
	const bool is_to_end = wall_ns >= span->last_ns;

	wall_ns = min_u64(max_u64(wall_ns, span->first_ns), span->last_ns);
	player->target_ns = is_to_end ? UINT64_MAX : wall_ns;
	if (wall_ns >= player->shown_ns && wall_ns - player->shown_ns <= player->run_up_ns) {
		player->windows_owed = 1; /* or a gap would never be crossed */
		return;
	}
	recorded_feed_seek(player->source, excess_u64(wall_ns, player->run_up_ns));
	player->windows_owed = 1;
	player->has_ended = false;
}

/* Samples come a little early or late, and must not make a jump fall one window short. */
static void jump(struct player *player, int seconds)
{
	const uint64_t from_ns = player->shown_ns + player->run_up_ns / RUN_UP_SNAPSHOTS / 4;
	const uint64_t length_ns = (uint64_t)abs(seconds) * NS_PER_SECOND;

	seek(player, seconds < 0 ? excess_u64(from_ns, length_ns) : from_ns + length_ns);
}

static bool on_seek_key(struct player *player, int key)
{
	static const struct {
		int key;
		int seconds;
	} jumps[] = { { PRESS_LEFT, -10 }, { PRESS_RIGHT, 10 }, { '[', -60 },
		      { ']', 60 },         { '<', -600 },       { '>', 600 } };

	for (size_t i = 0; i < ARRAY_SIZE(jumps); i++) {
		if (key == jumps[i].key) {
			jump(player, jumps[i].seconds);
			return true;
		}
	}
	if (key == PRESS_HOME || key == PRESS_END)
		seek(player, key == PRESS_HOME ? 0 : UINT64_MAX);
	return key == PRESS_HOME || key == PRESS_END;
}

static bool on_key(void *context, int key)
{
	struct player *player = context;

	switch (key) {
	case ' ':
	case 'p': /* the view's own pause would let the recording run on unseen */
		player->is_paused = !player->is_paused;
		player->played_ns = monotonic_ns();
		return true;
	case '.':
		player->is_paused = true;
		player->windows_owed++;
		return true;
	case ',':
		player->is_paused = true;
		seek(player, excess_u64(player->shown_ns, 1));
		return true;
	case '+':
	case '=':
		player->speed =
			player->speed * 2 < FASTEST_SPEED ? player->speed * 2 : FASTEST_SPEED;
		return true;
	case '-':
		player->speed =
			player->speed / 2 > SLOWEST_SPEED ? player->speed / 2 : SLOWEST_SPEED;
		return true;
	case '0':
		player->speed = 1;
		return true;
	default:
		return on_seek_key(player, key);
	}
}

static struct label format_position(uint64_t ns)
{
	const unsigned long long seconds = (ns + NS_PER_SECOND / 2) / NS_PER_SECOND;

	if (seconds < 3600)
		return label_of("%llu:%02llu", seconds / 60, seconds % 60);
	return label_of("%llu:%02llu:%02llu", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static void describe(void *context, char *text, size_t size)
{
	const struct player *player = context;
	const struct span *span = player->span;
	const char *state = player->is_paused ? "paused" : "playing";

	text_format(text, size, "%s  %s / %s  x%g", player->has_ended ? "end" : state,
	            format_position(excess_u64(player->shown_ns, span->first_ns)).text,
	            format_position(excess_u64(span->last_ns, span->first_ns)).text, player->speed);
}

static bool has_jumped(void *context)
{
	return ((const struct player *)context)->has_jumped;
}

static int close_player(struct feed *feed)
{
	struct player *player = (struct player *)feed;

	close(feed->ready);
	return player->source->close(player->source);
}

int run_replay(struct options *options)
{
	const struct recording_options *recording = &options->recording;
	struct player player = {
		.feed = { .next = next, .close = close_player },
		.speed = recording->speed > 0 ? recording->speed : 1,
		.windows_owed = 1,
	};
	int status;

	if (!top_is_possible(options))
		return run_ports(options);
	player.source = open_feed(options, &(struct feed_plan){ .runs_on = true }, &status);
	if (!player.source)
		return status;
	player.span = recorded_feed_span(player.source);
	player.run_up_ns =
		RUN_UP_SNAPSHOTS * min_u64(recording->recorded_interval_ns, NS_PER_SECOND) +
		2 * max_u64(options->interval_ns, recording->recorded_interval_ns);
	player.feed.ready = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (player.feed.ready < 0) {
		log_line("cannot make a timer: %s", strerror(errno));
		player.source->close(player.source);
		return STATUS_FAILED;
	}
	return top_show(options, &player.feed,
	                &(struct top_player){ &player, player_keys, on_key, describe, has_jumped });
}
