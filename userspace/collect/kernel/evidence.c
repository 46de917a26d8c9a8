// SPDX-License-Identifier: Apache-2.0
#include "collect/kernel/evidence.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/kernel/internal.h"
#include "probe/kernel_features.h"
#include "probe/refusal.h"

enum {
	/* A right layout gives none of these, bar a rare completion for a QP that is gone. */
	NONSENSE_LIMIT = 8,
	SAMPLES_IN_DOUBT = 2,
};

static const struct module_probes *core_of(const struct kernel_evidence *kernel)
{
	return &kernel->probes.modules[CORE_SET];
}

/* From a new starting time, BPF no longer takes the queues that it kept for complete. */
static void restart_timing(struct kernel_evidence *kernel)
{
	if (kernel->timed || kernel->probes.options.events)
		kernel->probes.maps.state->timing_since_ns = monotonic_ns();
}

static void note_attachments(struct kernel_evidence *kernel)
{
	const struct survey *survey = &kernel->survey;
	/* Only a running application's QP can be asked about its owner, and one may end before. */
	const bool has_owner =
		survey->driver && survey->result.layout.offsets[FIELD_QP_TASK] != NOT_OVERRIDDEN;

	kernel->asking.verdicts.presumed =
		kernel->probes.layout_certain ? UINT32_MAX : (uint32_t)has_owner << CHECK_OWNER;
	kernel->notices.core_failed =
		!core_of(kernel)->attachment.object && core_of(kernel)->trouble[0];
	restart_timing(kernel);
}

static void shut(struct kernel_evidence *kernel)
{
	if (!kernel->open)
		return;
	notice_reader_close(kernel);
	traffic_reader_close(kernel->reader);
	asking_free(&kernel->asking);
	kernel_probes_close(&kernel->probes);
	kernel->open = false;
}

struct kernel_evidence *kernel_evidence_open(const struct probe_options *options)
{
	struct kernel_evidence *kernel = must_calloc(1, sizeof(*kernel));

	if (!options->no_bpf)
		survey_refresh(&kernel->survey);
	kernel->open = kernel_probes_open(&kernel->probes, options, &kernel->survey.result);
	if (!kernel->open)
		return kernel;
	kernel->timed = options->timing;
	kernel->reader = traffic_reader_open(&kernel->probes.maps.traffic);
	if (kernel->reader && notice_reader_open(kernel)) {
		note_attachments(kernel);
	} else {
		explain_bpf_error(kernel->probes.obstacle, sizeof(kernel->probes.obstacle), -errno);
		shut(kernel);
	}
	return kernel;
}

/* The kernel says how many calls it skipped, and not of which QP. */
static void add_misses(struct kernel_evidence *kernel, struct observation *observation)
{
	struct figure *lost = observation->lost;
	const struct miss_counts misses = kernel_probes_misses(&kernel->probes);

	lost[LOSS_RECURSION_MISSES].value += misses.all;
	lost[LOSS_POST_MISSES].value += misses.posts;
	lost[LOSS_RETURN_MISSES].value += misses.returns;
	if (misses.uncountable)
		lost[LOSS_RECURSION_MISSES] = lost[LOSS_POST_MISSES] = lost[LOSS_RETURN_MISSES] =
			FIGURE_UNKNOWN;
	kernel->samples_in_doubt -= kernel->samples_in_doubt > 0;
	if (misses.data_path != kernel->data_path_misses) {
		restart_timing(kernel);
		kernel->samples_in_doubt = SAMPLES_IN_DOUBT;
	}
	vec_each(qp, &observation->traced)
		qp->may_be_skipped = qp->probed && !qp->tgid && kernel->samples_in_doubt;
	kernel->data_path_misses = misses.data_path;
}

/* Netlink knows nothing of work requests, so only nonsense can tell of a wrong offset in them. */
static bool reads_nonsense(const struct kernel_probes *probes)
{
	const volatile __u64 *lost = probes->maps.traffic.state->lost;

	return !probes->layout_certain &&
	       lost[LOSS_UNREADABLE] + lost[LOSS_SCATTER_TRUNCATED] >= NONSENSE_LIMIT;
}

static bool comes_of_completion(const struct event *event)
{
	return event->kind == EVENT_COMPLETION_ERROR || event->kind == EVENT_COMPLETION_SLOW ||
	       event->kind == EVENT_QP_STATE;
}

/* Events were written before any check could speak. */
static void censor_events(const struct kernel_evidence *kernel, event_list *events, size_t first)
{
	const struct verdicts *verdicts = &kernel->asking.verdicts;
	size_t kept = first;

	for (size_t i = first; i < events->count; i++) {
		struct event *event = &events->items[i];

		if (kernel->garbled && comes_of_completion(event))
			continue;
		if (!verdicts_allow(verdicts, CHECK_DEVICE))
			event->device_index = FIGURE_UNKNOWN;
		if (event->kind == EVENT_REGISTRATION_FAILED && !event->tgid &&
		    !verdicts_allow(verdicts, CHECK_NAME))
			event->consumer_name[0] = '\0';
		if (event->kind != EVENT_QP_STATE || !(verdicts->failed >> CHECK_STATE & 1))
			events->items[kept++] = *event;
	}
	events->count = kept;
}

static void describe_method(const struct kernel_probes *probes, enum attach_method method,
                            struct evidence *evidence)
{
	bool first = true;

	for (size_t i = 0; i < HOOK_SET_COUNT; i++) {
		const struct attachment *attachment = &probes->modules[i].attachment;

		if (!attachment->object || attachment->method != method || i == OBJECTS_SET)
			continue;
		if (first)
			TEXT_APPEND(evidence->detail, "%s%s:", evidence->detail[0] ? "; " : "",
			            method == ATTACH_FENTRY ? "fentry" : "kprobe");
		TEXT_APPEND(evidence->detail, "%s %s", first ? "" : ",", hook_sets[i].name);
		first = false;
	}
}

static void describe_unprobed(const struct observation *observation, uint64_t device_index,
                              struct evidence *evidence)
{
	vec_each(port, &observation->ports) {
		const struct adapter *adapter = &port->adapter;

		if (adapter->index.known && adapter->index.value == device_index) {
			TEXT_FORMAT(evidence->reason,
			            "ibtrace has no probes for the driver of %s, so its kernel "
			            "consumers are only estimated",
			            adapter->name);
			return;
		}
	}
}

static void describe(const struct kernel_evidence *kernel, struct observation *observation,
                     struct figure unprobed_device)
{
	struct evidence *evidence = &observation->evidence[EVIDENCE_KERNEL];
	const struct kernel_probes *probes = &kernel->probes;
	bool any_driver = false;
	bool all_drivers = true;

	*evidence = (struct evidence){ 0 };
	describe_method(probes, ATTACH_FENTRY, evidence);
	describe_method(probes, ATTACH_KPROBE, evidence);
	if (!probes->layout_certain)
		TEXT_APPEND(evidence->detail, "; no module BTF");
	if (!kernel_features()->maps_grow)
		TEXT_APPEND(evidence->detail, "; preallocated maps");

	for (size_t i = 0; i < HOOK_SET_COUNT; i++) {
		const struct module_probes *module = &probes->modules[i];
		const bool is_driver = hook_sets[i].driver_ids[0] != 0;

		any_driver |= is_driver && module->attachment.object;
		all_drivers &= !is_driver || !module->incarnation || module->attachment.object;
		if (module->trouble[0] && i != OBJECTS_SET)
			TEXT_APPEND(evidence->reason, "%s%s", evidence->reason[0] ? "; " : "",
			            module->trouble);
	}
	if (kernel->garbled)
		TEXT_APPEND(
			evidence->reason,
			"%swork requests or completions are laid out unlike their BTF, so kernel "
			"consumers are only estimated: use RDMA modules built with BTF",
			evidence->reason[0] ? "; " : "");
	if (!evidence->reason[0] && unprobed_device.known)
		describe_unprobed(observation, unprobed_device.value, evidence);
	verdicts_explain(&kernel->asking.verdicts, evidence->reason, sizeof(evidence->reason));
	if (!evidence->reason[0])
		evidence->state = EVIDENCE_ON;
	else
		evidence->state = any_driver || all_drivers ? EVIDENCE_PARTIAL : EVIDENCE_OFF;
}

void kernel_evidence_collect(struct kernel_evidence *kernel, struct observation *observation,
                             const struct qp_query *query)
{
	struct evidence *evidence = &observation->evidence[EVIDENCE_KERNEL];
	const size_t first_event = observation->events.count;

	if (!kernel->open) {
		evidence_set(evidence, EVIDENCE_OFF, "%s", kernel->probes.obstacle);
		return;
	}
	survey_refresh(&kernel->survey);
	if (kernel_probes_refresh(&kernel->probes))
		note_attachments(kernel);
	if (core_of(kernel)->attachment.object && query)
		asking_run(&kernel->asking, kernel->probes.maps.state, observation, query);
	kernel->notices.failed_checks = kernel->asking.verdicts.failed;
	kernel->garbled = reads_nonsense(&kernel->probes);

	const struct figure unprobed_device = kernel_read_qps(kernel, observation);

	censor_events(kernel, &observation->events, first_event);
	add_misses(kernel, observation);
	if (core_of(kernel)->attachment.object)
		describe(kernel, observation, unprobed_device);
	else if (core_of(kernel)->trouble[0])
		evidence_set(evidence, EVIDENCE_OFF, "%s", core_of(kernel)->trouble);
	else
		evidence_set(evidence, EVIDENCE_OFF, "ib_core is not loaded: load an RDMA driver");
}

const struct module_probes *kernel_evidence_objects(const struct kernel_evidence *kernel)
{
	/* The walk would put QPs on the wrong device. */
	if (!kernel->open || kernel->asking.verdicts.failed >> CHECK_DEVICE & 1)
		return NULL;
	return &kernel->probes.modules[OBJECTS_SET];
}

void kernel_evidence_start_timing(struct kernel_evidence *kernel)
{
	if (!kernel->open || kernel->timed || !kernel->probes.options.on_demand)
		return;
	kernel->timed = true;
	if (!kernel->probes.maps.state->timing_since_ns)
		restart_timing(kernel);
}

void kernel_evidence_close(struct kernel_evidence *kernel)
{
	if (kernel)
		shut(kernel);
	free(kernel);
}
