// SPDX-License-Identifier: Apache-2.0
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/text.h"
#include "bundle/archive.h"
#include "bundle/job_settings.h"
#include "bundle/node_texts.h"
#include "bundle/redacted_snapshot.h"
#include "cli/commands.h"
#include "cli/loop.h"
#include "feed/window.h"
#include "model/format.h"
#include "store/private_file.h"
#include "store/writer.h"
#include "view/json/report.h"
#include "view/text/doctor.h"

enum part {
	PART_README,
	PART_DOCTOR_TEXT,
	PART_DOCTOR_JSON,
	PART_VERSIONS,
	PART_KERNEL_LOG,
	PART_TOPOLOGY,
	PART_SETTINGS,
	PART_RECORDING,
	PART_COUNT
};

static const struct {
	const char *name, *holds;
} parts[PART_COUNT] = {
	{ "README.txt", "this list" },
	{ "doctor.txt", "what is wrong, the evidence, and each port's facts" },
	{ "doctor.json", "the same with every figure; sizes are bytes, and null is unknown" },
	{ "versions.txt", "kernel, drivers, firmware and rdma-core" },
	{ "kernel-log.txt", "the lines of the kernel's log about RDMA and PCIe errors" },
	{ "topology.txt", "the PCI tree down to each adapter and GPU" },
	{ "job-settings.txt", "the NCCL_, UCX_ and FI_ variables of the processes" },
	{ "recording.zst", "each second's figures as JSON lines, for zstdcat or `ibtrace --from`" },
};

struct bundle {
	const struct options *options;
	struct report_options judged; /* its jobs have the names that the snapshots in it have */
	struct redactor redactor;
	job_settings settings;
	struct window *window;
	VEC(struct report) reports;
	struct writer *writer;
	int recording;
};

/* One report for each run of a recorder. */
static void close_run(struct bundle *bundle)
{
	struct report report;

	if (window_close(bundle->window, &report))
		*vec_push(&bundle->reports) = report;
	window_start_over(bundle->window);
}

/* A job has many spellings, so it is matched by its true name and selected by its stand-in. */
static void select_stand_ins(struct bundle *bundle, const struct snapshot *plain,
                             const struct snapshot *redacted)
{
	string_list *jobs = &bundle->judged.selection.jobs;

	for (size_t i = 0; i < plain->consumers.count; i++) {
		const char *name = job_name_of(&redacted->consumers.items[i].identity);

		if (vec_find(job, &bundle->options->report.selection.jobs,
		             is_of_job(&plain->consumers.items[i].identity, *job)) &&
		    !vec_find(job, jobs, text_equal(*job, name)))
			*vec_push(jobs) = must_strdup(name);
	}
}

static bool take_item(void *context, const struct feed_item *item)
{
	struct bundle *bundle = context;
	const struct options *options = bundle->options;

	if (!options->recording.from)
		job_settings_read(&bundle->settings, item->snapshot, &options->report.selection,
		                  &bundle->redactor);

	struct snapshot *snapshot = options->redact
	                                    ? redacted_snapshot(&bundle->redactor, item->snapshot)
	                                    : snapshot_retain(item->snapshot);

	bundle->judged.selection.processes = options->report.selection.processes;
	select_stand_ins(bundle, item->snapshot, snapshot);
	if (item->starts_over)
		close_run(bundle);
	window_feed(bundle->window, snapshot);

	const int error =
		writer_add(bundle->writer, bundle->recording, snapshot, item->closes_window);

	snapshot_release(snapshot);
	if (error)
		log_line("cannot keep the recording: %s", strerror(error));
	return !error;
}

static void print_readme(const struct options *options, FILE *out)
{
	fputs("The state of one node's RDMA, gathered by ibtrace " IBTRACE_VERSION ".\n\n", out);
	for (enum part part = 0; part < PART_COUNT; part++)
		fprintf(out, "%-17s %s\n", parts[part].name, parts[part].holds);
	if (options->redact)
		fputs("\nNames and addresses are stand-ins, each the same wherever it appears.\n",
		      out);
}

static void print_part(const struct bundle *bundle, enum part part, FILE *out)
{
	const struct style plain = { .bits = bundle->options->bits, .ascii = true, .width = 100 };
	const struct snapshot *last = bundle->reports.items[bundle->reports.count - 1].later;
	const bool is_live = !bundle->options->recording.from;

	if (!is_live && (part == PART_VERSIONS || part == PART_KERNEL_LOG))
		fputs("Made from a recording. The kernel and the libraries are those of the "
		      "machine that made this archive.\n\n",
		      out);
	if (part == PART_README) {
		print_readme(bundle->options, out);
	} else if (part == PART_DOCTOR_TEXT) {
		vec_each(report, &bundle->reports) {
			doctor_print_findings(report, &plain, out);
			doctor_print_ports(report, &plain, out);
		}
	} else if (part == PART_DOCTOR_JSON) {
		vec_each(report, &bundle->reports)
			json_report_print(report, out);
	} else if (part == PART_VERSIONS) {
		print_versions(last, out);
	} else if (part == PART_KERNEL_LOG) {
		print_kernel_log(out);
	} else if (part == PART_TOPOLOGY) {
		print_topology(last, out);
	} else if (is_live) {
		job_settings_print(&bundle->settings, out);
	} else {
		fputs("A recording holds no variables.\n", out);
	}
}

/* Only these two parts do not come from the snapshots, which are redacted already. */
static char *make_part(struct bundle *bundle, enum part part, size_t *size)
{
	char *text = NULL;
	FILE *out = must_open_memstream(&text, size);

	print_part(bundle, part, out);
	fclose(out);
	if (!bundle->options->redact || (part != PART_KERNEL_LOG && part != PART_SETTINGS))
		return text;

	char *safe = redacted(&bundle->redactor, text);

	free(text);
	*size = strlen(safe);
	return safe;
}

static bool pack(struct bundle *bundle, const struct private_file *file)
{
	struct archive_file files[PART_COUNT] = { 0 };
	char *contents[PART_COUNT] = { 0 };
	bool is_packed = !writer_end_segment(bundle->writer, bundle->recording);

	for (enum part part = 0; part < PART_COUNT; part++) {
		size_t size = 0;

		contents[part] =
			part == PART_RECORDING
				? file_read_all(
					  AT_FDCWD,
					  label_of("/proc/self/fd/%d", bundle->recording).text,
					  writer_bytes_written(bundle->writer) + 1, &size)
				: make_part(bundle, part, &size);
		files[part] = (struct archive_file){ parts[part].name, contents[part], size };
		is_packed &= contents[part] != NULL;
	}
	if (!is_packed)
		log_line("cannot keep the recording: %s", strerror(errno));
	is_packed =
		is_packed && archive_write_files(file->descriptor, file->path, files, PART_COUNT);
	for (enum part part = 0; part < PART_COUNT; part++)
		free(contents[part]);
	return is_packed;
}

static bool conclude(struct bundle *bundle, struct private_file *file)
{
	close_run(bundle);
	if (!bundle->reports.count)
		log_line("no bundle: there were no two samples to make a report of");
	return bundle->reports.count && pack(bundle, file) && private_file_keep(file);
}

static int gather(struct options *options, struct private_file *file)
{
	struct bundle bundle = { options, options->report,
		                 .recording = memfd_create("recording", MFD_CLOEXEC) };
	struct recording_header header;
	struct utsname system;

	bundle.judged.selection = (struct selection){ 0 };
	bundle.window = window_new(&bundle.judged);
	header_init(&header, NS_PER_SECOND, true, &bundle.judged.selection);
	bundle.writer = writer_new(&header);
	uname(&system);
	redactor_learn_host(&bundle.redactor, system.nodename);

	int status = loop_run(options, &(struct loop){
					       .plan = { .default_window_ns = 10 * NS_PER_SECOND,
	                                                 .allows_no_device = true,
	                                                 .inspects_host = true,
	                                                 .wants_qps = true },
					       .context = &bundle,
					       .keeps_output_option = true,
					       .wants_no_reports = true,
					       .on_item = take_item,
				       });

	/* A COMMAND that failed is what the ticket is about. */
	if ((status == STATUS_DONE || options->command) && !conclude(&bundle, file))
		status = status ? status : failure_status(options);
	vec_each(report, &bundle.reports)
		report_free(report);
	vec_free(&bundle.reports);
	vec_each(job, &bundle.judged.selection.jobs)
		free((void *)*job);
	vec_free(&bundle.judged.selection.jobs);
	window_free(bundle.window);
	writer_free(bundle.writer);
	descriptor_close(&bundle.recording);
	job_settings_free(&bundle.settings);
	redactor_free(&bundle.redactor);
	return status;
}

int run_bundle(struct options *options)
{
	struct private_file file;

	if (!options->output || (text_equal(options->output, "-") && isatty(STDOUT_FILENO))) {
		log_line("bundle needs -o FILE.tar.zst");
		return STATUS_USAGE;
	}
	if (!fnmatch("*.@(zip|xz|txz|bz2|7z)", options->output, FNM_EXTMATCH)) {
		log_line("-o %s: a bundle is a .tar.zst, a .tar.gz or a .tar", options->output);
		return STATUS_USAGE;
	}
	if (!recording_is_spared(&options->recording, options->output))
		return STATUS_USAGE;
	if (!private_file_open(&file, options->output, options->recording.force))
		return failure_status(options);
	options->report.list_qps = true;
	options->probes.user_polls |= options->probes.user_posts;
	options->probes.timing = options->probes.events = true;

	const int status = gather(options, &file);

	return private_file_close(&file) ? status : failure_status(options);
}
