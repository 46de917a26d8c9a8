// SPDX-License-Identifier: Apache-2.0
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "account/accounting.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "collect/collector.h"
#include "collect/os/process.h"
#include "feed/child.h"
#include "feed/mailbox.h"
#include "feed/timetable.h"

/* A signal that comes this long after the first finds the view stuck, and ends the process. */
#define GRACE_NS (2 * NS_PER_SECOND)
/* Holding a key down must not flood the firmware. */
#define SHORTEST_EARLY_NS (200 * NS_PER_MS)

struct live_feed {
	struct feed feed;
	struct mailbox mailbox;
	pthread_t thread;
	bool started;
	struct rlimit open_files;

	/* The sampling thread's alone while it runs. */
	struct collector *collector;
	struct accounting *accounting;
	struct timetable timetable;
	struct child child;
	int signals;
	uint64_t sampled_ns;
	uint64_t signalled_ns;
	bool ending;
	bool ended;
};

static void sample(struct live_feed *live, struct turn turn)
{
	struct observation observation;

	collector_observe(live->collector, turn.last, turn.last ? 0 : live->timetable.next_ns,
	                  &observation);
	live->sampled_ns = observation.monotonic_ns;
	live->ended = turn.last;
	mailbox_post(
		&live->mailbox,
		(struct feed_item){ .snapshot = accounting_fold(live->accounting, &observation),
	                            .closes_window = turn.closes_window },
		turn.last);
	observation_free(&observation);
}

/* Running processes are found by a sample, and the first window is to begin after they are probed.
 */
static void rehearse(struct live_feed *live)
{
	struct observation observation;

	collector_observe(live->collector, false, 0, &observation);
	snapshot_release(accounting_fold(live->accounting, &observation));
	observation_free(&observation);
}

static void die_of(int signal_number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal_number);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	raise(signal_number);
}

static void take_signal(struct live_feed *live, const struct signalfd_siginfo *signal)
{
	const int number = (int)signal->ssi_signo;

	if (number == SIGCHLD) {
		live->ending |= live->child.pid && child_has_ended(&live->child);
	} else if (live->child.pid && !live->ending) {
		/* The run lasts as long as COMMAND. A terminal's signal has reached it already. */
		if (signal->ssi_code != SI_KERNEL)
			kill(live->child.pid, number);
	} else if (!live->signalled_ns) {
		live->signalled_ns = monotonic_ns();
		live->ending = true;
	} else if (monotonic_ns() - live->signalled_ns > GRACE_NS) {
		die_of(number);
	}
}

static void wait_for_news(struct live_feed *live)
{
	struct pollfd sources[] = { { live->signals, POLLIN, 0 },
		                    { live->mailbox.for_sampler, POLLIN, 0 } };
	const struct timespec timeout =
		timespec_from_ns(excess_u64(live->timetable.next_ns, monotonic_ns()));
	const bool has_a_turn = !live->ended && !mailbox_is_full(&live->mailbox);
	struct signalfd_siginfo signal;

	ppoll(sources, ARRAY_SIZE(sources), has_a_turn ? &timeout : NULL, NULL);
	while (sources[0].revents && read(live->signals, &signal, sizeof(signal)) == sizeof(signal))
		take_signal(live, &signal);
}

static void take_turn(struct live_feed *live, bool asked)
{
	const uint64_t now_ns = monotonic_ns();
	const bool early = asked && now_ns - live->sampled_ns > SHORTEST_EARLY_NS;

	if (live->ending)
		sample(live, (struct turn){ .closes_window = true, .last = true });
	else if ((early || now_ns >= live->timetable.next_ns) && !mailbox_is_full(&live->mailbox))
		sample(live, timetable_take(&live->timetable, now_ns, early));
}

static void *run_sampler(void *argument)
{
	struct live_feed *live = argument;

	for (bool stop = false; !stop || (live->child.pid && !live->ending);) {
		wait_for_news(live);

		struct requests requests = mailbox_take_requests(&live->mailbox);

		stop |= requests.stop;
		live->ended |= stop;
		if (requests.start_timing)
			collector_start_timing(live->collector);
		vec_each(toggle, &requests.toggles)
			collector_toggle_probes(live->collector, toggle->process, toggle->polls);
		vec_free(&requests.toggles);
		if (!live->ended)
			take_turn(live, requests.sample_now);
		/* COMMAND may outlast the reports, and must not pay for probes that nobody reads.
		 */
		if (live->ended && live->child.pid && !live->ending && stop) {
			collector_close(live->collector);
			live->collector = NULL;
		}
	}
	return NULL;
}

static struct live_feed *live_of(struct feed *feed)
{
	return (struct live_feed *)feed;
}

static enum feed_status next(struct feed *feed, struct feed_item *item)
{
	return mailbox_take(&live_of(feed)->mailbox, item);
}

static void sample_now(struct feed *feed)
{
	mailbox_request(&live_of(feed)->mailbox, &(struct requests){ .sample_now = true });
}

static void start_timing(struct feed *feed)
{
	mailbox_request(&live_of(feed)->mailbox, &(struct requests){ .start_timing = true });
}

static void toggle_probes(struct feed *feed, struct process_id process, bool polls)
{
	struct probe_toggle toggle = { process, polls };

	mailbox_request(&live_of(feed)->mailbox,
	                &(struct requests){ .toggles = { &toggle, 1, 1 } });
}

static int close_feed(struct feed *feed)
{
	struct live_feed *live = live_of(feed);

	if (live->started) {
		mailbox_request(&live->mailbox, &(struct requests){ .stop = true });
		pthread_join(live->thread, NULL);
	}
	collector_close(live->collector);

	const int status = live->child.pid ? child_reap(&live->child) : STATUS_DONE;

	accounting_free(live->accounting);
	mailbox_close(&live->mailbox);
	descriptor_close(&live->signals);
	free(live);
	return status;
}

/* Every thread started later inherits the mask, so only the sampler sees these. */
static int catch_signals(void)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++) {
		struct sigaction inherited;

		/* nohup has asked for that one to be ignored. */
		sigaction(caught[i], NULL, &inherited);
		if (caught[i] != SIGHUP || inherited.sa_handler != SIG_IGN)
			sigaddset(&set, caught[i]);
	}
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Counter files are held open, and each probe is a descriptor too. */
static void raise_file_limit(struct rlimit *before)
{
	getrlimit(RLIMIT_NOFILE, before);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before->rlim_max, before->rlim_max });
}

static bool pin_selected_processes(struct selection *selection)
{
	vec_each(process, &selection->processes) {
		const uint32_t pid = process_of_thread(process->pid);

		if (!process_id_of(pid, process)) {
			log_line("-p %u: no such process", process->pid);
			return false;
		}
	}
	return true;
}

static void plan_timetable(struct timetable *timetable, const struct feed_options *options)
{
	if (options->interval_ns)
		timetable_init(timetable, options->interval_ns, options->count);
	else if (options->plan.runs_on)
		timetable_init(timetable, NS_PER_SECOND, 0);
	else if (options->command)
		timetable_init(timetable, 0, 0);
	else
		timetable_init(timetable, options->plan.default_window_ns ?: NS_PER_SECOND, 1);
}

static bool open_collector(struct live_feed *live, const struct feed_options *options)
{
	char why[512];

	live->collector = collector_open(&(struct collector_options){
		.sysfs = options->sysfs,
		.qp_rate = options->qp_rate,
		.inspects_host = options->plan.inspects_host,
		.ports = &options->report->ports,
		.probes = options->probes,
		.selection = &options->report->selection,
	});
	if (!live->collector)
		return false;
	if (collector_has_ports(live->collector, why, sizeof(why)) ||
	    options->plan.allows_no_device)
		return true;
	log_line("%s", why);
	return false;
}

static bool start(struct live_feed *live, const struct feed_options *options)
{
	struct selection *selection = &options->report->selection;

	if (!pin_selected_processes(selection) || !open_collector(live, options))
		return false;
	/* Everything that COMMAND starts descends from us, even once its parent has exited. */
	if (options->command)
		process_id_of((uint32_t)getpid(), vec_push(&selection->processes));
	if (options->command && !child_fork(&live->child, options->command, &live->open_files))
		return false;
	collector_attach(live->collector);
	if (options->command)
		collector_follow_command(live->collector, live->child.pid);
	else if (options->probes->user_posts)
		rehearse(live);
	plan_timetable(&live->timetable, options);
	timetable_start(&live->timetable, monotonic_ns());
	sample(live, (struct turn){ 0 });
	timetable_start(&live->timetable, live->sampled_ns);
	if (options->command)
		child_release(&live->child);

	const int error = pthread_create(&live->thread, NULL, run_sampler, live);

	if (error)
		log_line("cannot start the sampling thread: %s", strerror(error));
	return live->started = !error;
}

struct feed *live_feed_open(const struct feed_options *options, int *status)
{
	const struct port_filter *ports = &options->report->ports;
	struct live_feed *live = must_calloc(1, sizeof(*live));

	raise_file_limit(&live->open_files);
	live->signals = catch_signals();
	live->accounting = accounting_new(&(struct accounting_options){
		.lists_qps = options->report->list_qps || options->plan.wants_qps,
		.watches_every_port = !ports->only.count && !ports->except.count,
	});
	if (!mailbox_open(&live->mailbox) || live->signals < 0)
		log_line("cannot set up sampling: %s", strerror(errno));
	else
		start(live, options);
	live->feed = (struct feed){ live->mailbox.for_view, next,         close_feed, sample_now,
		                    start_timing,           toggle_probes };
	if (live->started)
		return &live->feed;
	close_feed(&live->feed);
	*status = options->command ? STATUS_FAILED_WITH_COMMAND : STATUS_FAILED;
	return NULL;
}
