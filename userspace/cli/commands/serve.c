// SPDX-License-Identifier: Apache-2.0

#include "account/difference.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/loop.h"
#include "cli/serve/http.h"
#include "cli/serve/textfile.h"
#include "feed/window.h"
#include "probe/privilege.h"
#include "view/prometheus/prometheus.h"

/* The text of one update. All who scrape it share it, and a slow one outlasts the update. */
struct page {
	size_t references;
	size_t length;
	char *text;
};

struct exporter {
	struct options *options;
	struct event_base *events;
	struct feed *feed;
	struct window *window;
	struct metrics metrics;
	struct page *page; /* NULL until somebody asks for this update */
	bool failed;
};

static void page_release(const void *text, size_t length, void *context)
{
	struct page *page = context;

	(void)text;
	(void)length;
	if (page && --page->references == 0) {
		free(page->text);
		free(page);
	}
}

static struct page *current_page(struct exporter *exporter)
{
	if (exporter->page)
		return exporter->page;

	struct page *page = must_calloc(1, sizeof(*page));
	FILE *out = open_memstream(&page->text, &page->length);

	if (out)
		prometheus_print(&exporter->metrics, out);
	if (!out || ferror(out) || fclose(out) != 0) {
		log_line("out of memory");
		exit(STATUS_FAILED);
	}
	page->references = 1;
	exporter->page = page;
	return page;
}

static void add_page(void *context, struct evbuffer *body)
{
	struct page *page = current_page(context);

	if (evbuffer_add_reference(body, page->text, page->length, page_release, page) == 0)
		page->references++;
}

/* Nobody watches a daemon's screen, so its log says what evidence is lacking or back. */
static void log_evidence_changes(const struct report *report)
{
	for (enum evidence_kind kind = 0; kind < EVIDENCE_COUNT; kind++) {
		const struct evidence *before = &report->earlier->evidence[kind];
		const struct evidence *now = &report->later->evidence[kind];
		const bool needs_restart =
			strstr(now->reason, "restart") && !text_equal(now->reason, before->reason);
		const bool lacking_at_start = report->earlier == report->later &&
		                              now->state != EVIDENCE_ON && kind != EVIDENCE_USER &&
		                              !now->is_moot;

		if (now->state != before->state || needs_restart || lacking_at_start)
			log_line("%s evidence is %s%s%s", evidence_kind_name(kind),
			         evidence_state_name(now->state), now->reason[0] ? ": " : "",
			         now->reason);
	}
}

static bool publish(struct exporter *exporter, const struct report *report)
{
	const char *textfile = exporter->options->serve.textfile;

	log_evidence_changes(report);
	metrics_add(&exporter->metrics, report);
	page_release(NULL, 0, exporter->page);
	exporter->page = NULL;
	if (!textfile)
		return true;

	const struct page *page = current_page(exporter);

	return textfile_replace(textfile, page->text, page->length);
}

static bool take(struct exporter *exporter, const struct feed_item *item)
{
	struct report report;

	window_feed(exporter->window, item->snapshot);
	/* An empty first step starts the series at zero, so that rate() sees all that follows. */
	if (!exporter->metrics.latest)
		report_build(&report, item->snapshot, item->snapshot, NULL,
		             &exporter->options->report);
	else if (!item->closes_window || !window_close(exporter->window, &report))
		return true;

	const bool published = publish(exporter, &report);

	report_free(&report);
	return published;
}

/* False when the run is over. */
static bool drain_feed(struct exporter *exporter)
{
	struct feed_item item;
	enum feed_status status = FEED_WAITING;

	while (!exporter->failed &&
	       (status = exporter->feed->next(exporter->feed, &item)) == FEED_SNAPSHOT) {
		exporter->failed = !take(exporter, &item);
		snapshot_release(item.snapshot);
	}
	exporter->failed |= status == FEED_FAILED;
	return status == FEED_WAITING;
}

static void on_feed_ready(evutil_socket_t ready, short what, void *context)
{
	struct exporter *exporter = context;

	(void)ready;
	(void)what;
	if (!drain_feed(exporter))
		event_base_loopbreak(exporter->events);
}

static bool shed_privilege(const struct options *options, bool foreign_directory)
{
	const struct privilege_needs needs = {
		.reads_maps = !options->probes.no_bpf,
		.probes_processes = !options->probes.no_bpf && options->probes.user_posts,
		.writes_foreign_directory = foreign_directory,
		.signals_command = options->command != NULL,
	};

	return options->serve.keep_capabilities || privilege_drop(&needs);
}

static void follow_feed(struct exporter *exporter, const struct http_server *server)
{
	if (!drain_feed(exporter))
		return;

	struct event *ready = event_new(exporter->events, exporter->feed->ready,
	                                EV_READ | EV_PERSIST, on_feed_ready, exporter);

	if (server)
		log_line("serving metrics on http://%s/metrics", http_server_address(server));
	if (!ready || event_add(ready, NULL) != 0 || event_base_dispatch(exporter->events) < 0) {
		log_line("cannot wait for samples and requests");
		exporter->failed = true;
	}
	if (ready)
		event_free(ready);
}

static int export_metrics(struct exporter *exporter, const struct http_server *server)
{
	static const struct feed_plan plan = { .runs_on = true, .allows_no_device = true };
	struct options *options = exporter->options;
	bool foreign_directory = false;
	int status = failure_status(options);

	if (options->serve.textfile && !textfile_check(options->serve.textfile, &foreign_directory))
		return status;
	exporter->feed = open_feed(options, &plan, &status);
	if (!exporter->feed)
		return status;
	exporter->window = window_new(&options->report);
	exporter->failed = !shed_privilege(options, foreign_directory);
	if (!exporter->failed)
		follow_feed(exporter, server);
	status = exporter->feed->close(exporter->feed);
	window_free(exporter->window);
	return exporter->failed ? failure_status(options) : status;
}

static void log_libevent(int severity, const char *message)
{
	(void)severity;
	log_detail("libevent: %s", message);
}

int run_serve(struct options *options)
{
	const struct serve_options *serve = &options->serve;
	const bool listens = serve->listen.any.sa_family != AF_UNSPEC;
	struct exporter exporter = {
		.options = options,
		.metrics = { .max_label_sets = serve->max_label_sets,
		             .pid_labels = serve->pid_labels,
		             .rank_labels = serve->rank_labels,
		             .user_labels = serve->user_labels },
	};
	struct http_server *server = NULL;
	int status = failure_status(options);

	if (options->recording.from || options->json || options->output) {
		log_line("serve gives live metrics, at --listen or in --textfile; "
		         "it takes no --from, --json or -o");
		return STATUS_USAGE;
	}
	options->probes.rings = options->probes.rings ?: RINGS_UNASKED;
	options->probes.timing = serve->histograms != HISTOGRAMS_NONE;
	if (serve->histograms == HISTOGRAMS_ALL)
		options->probes.user_posts = options->probes.user_polls = true;
	event_set_log_callback(log_libevent);
	exporter.events = event_base_new();
	if (!exporter.events) {
		log_line("cannot make an event loop");
		return status;
	}
	/* Before any probe is attached, so that a taken port costs nothing. */
	if (listens)
		server = http_server_open(exporter.events, &serve->listen, add_page, &exporter);
	if (server || !listens)
		status = export_metrics(&exporter, server);
	http_server_close(server);
	event_base_free(exporter.events);
	page_release(NULL, 0, exporter.page);
	metrics_free(&exporter.metrics);
	return status;
}
