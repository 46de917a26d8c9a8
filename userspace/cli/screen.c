// SPDX-License-Identifier: Apache-2.0
#include "cli/screen.h"

#include <poll.h>

#include "account/difference.h"
#include "base/log.h"
#include "cli/terminal.h"
#include "feed/window.h"
#include "view/top/top.h"

enum {
	SNAPSHOTS_PER_FRAME = 256 /* so that keys get their turn when a replay runs flat out */
};

struct session {
	struct feed *feed;
	const struct top_player *player;
	struct top *top;
	struct report_options options; /* keys change them; the sampler reads its own */
	struct window *window;
	struct terminal terminal;
	enum feed_status status;
	bool quit;
};

bool top_is_possible(const struct options *options)
{
	struct style style;

	/* COMMAND keeps the terminal to itself. */
	return !options->json && !options->csv && !options->output && !options->command &&
	       terminal_style(options->bits, options->ascii, &style);
}

static void take_snapshots(struct session *session)
{
	const struct top_player *player = session->player;
	struct feed_item item;
	struct report report;

	for (size_t taken = 0; taken < SNAPSHOTS_PER_FRAME; taken++) {
		session->status = session->feed->next(session->feed, &item);
		if (session->status != FEED_SNAPSHOT)
			break;
		if (player && player->has_jumped(player->context)) {
			window_start_over(session->window);
			top_start_over(session->top);
		}
		window_feed(session->window, item.snapshot);
		top_feed(session->top, item.snapshot,
		         item.closes_window && window_close(session->window, &report) ? &report
		                                                                      : NULL);
		snapshot_release(item.snapshot);
	}
	session->quit |= session->status == FEED_FAILED || (session->status == FEED_END && !player);
}

static void draw(struct session *session)
{
	char text[512];

	if (log_take_held(text, sizeof(text)))
		top_say(session->top, text);
	if (session->player) {
		session->player->describe(session->player->context, text, sizeof(text));
		top_set_player_status(session->top, text);
	}

	struct page frame =
		top_draw(session->top, session->terminal.width, session->terminal.height);

	terminal_paint(&session->terminal, &frame);
	page_free(&frame);
}

static void press(struct session *session, int key)
{
	const struct top_player *player = session->player;
	struct feed *feed = session->feed;

	if (player && !top_is_typing(session->top) && player->on_key(player->context, key)) {
		take_snapshots(session);
		return;
	}

	const struct top_request request = top_press(session->top, key);

	session->quit |= request.quit;
	if (request.repaint)
		terminal_reset(&session->terminal);
	if (request.sample && feed->sample_now)
		feed->sample_now(feed);
	if (request.start_timing && feed->start_timing)
		feed->start_timing(feed);
	vec_each(process, &request.toggle_probes)
		feed->toggle_probes(feed, *process, request.with_polls);
}

static void wait_for_change(struct session *session)
{
	struct terminal *terminal = &session->terminal;
	struct pollfd sources[] = {
		{ terminal->input, POLLIN, 0 },
		{ terminal->changed, POLLIN, 0 },
		{ session->status == FEED_END ? -1 : session->feed->ready, POLLIN, 0 },
	};
	int key;

	poll(sources, ARRAY_SIZE(sources), session->status == FEED_SNAPSHOT ? 0 : -1);
	if (sources[1].revents)
		terminal_reset(terminal);
	if (sources[0].revents && !terminal_read(terminal))
		session->quit = true;
	while (!session->quit && terminal_key(terminal, &key))
		press(session, key);
}

int top_show(struct options *options, struct feed *feed, const struct top_player *player)
{
	struct session session = { .feed = feed, .player = player, .options = options->report };
	struct top_setup setup = {
		.options = &session.options,
		.build = report_build,
		.title = options->title,
		.player_keys = player ? player->keys : NULL,
		.can_probe = feed->toggle_probes && !options->probes.no_bpf,
		.misses_user_probes = options->probes.user_posts,
	};

	session.options.list_qps = true;
	session.window = window_new(&session.options);
	terminal_style(options->bits, options->ascii, &setup.style);
	session.top = top_new(&setup);
	terminal_open(&session.terminal);
	for (take_snapshots(&session); !session.quit; take_snapshots(&session)) {
		draw(&session);
		wait_for_change(&session);
	}
	terminal_close(&session.terminal);
	top_free(session.top);
	window_free(session.window);

	const int status = feed->close(feed);

	return session.status == FEED_FAILED ? STATUS_FAILED : status;
}
