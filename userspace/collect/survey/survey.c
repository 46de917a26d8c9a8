// SPDX-License-Identifier: Apache-2.0
#include "collect/survey/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/job.h"
#include "base/text.h"
#include "collect/os/netlink.h"
#include "collect/survey/offsets.h"
#include "probe/kernel/peek.h"
#include "probe/privilege.h"
#include "probe/refusal.h"

#define UVERBS_CLASS "/sys/class/infiniband_verbs"
#define PATIENCE_NS  (10 * NS_PER_SECOND)

struct site {
	enum survey_driver driver;
	struct rdma_device device;
	char node[64];
};

/* It gives the firmware commands, which can stick. */
struct visit {
	struct job job;
	struct site site;
	struct surveyed_layout result;
};

static enum survey_driver driver_behind(const char *uverbs, const char *device)
{
	char path[160];
	char name[64];

	TEXT_FORMAT(path, UVERBS_CLASS "/%s/device/driver", uverbs);
	if (file_link_name(AT_FDCWD, path, name, sizeof(name)))
		return text_starts_with(name, "mlx5_core") ? SURVEY_MLX5 : SURVEY_NONE;
	TEXT_FORMAT(path, "/sys/class/infiniband/%s/parent", device);
	return file_exists(AT_FDCWD, path) ? SURVEY_RXE : SURVEY_NONE;
}

/* Of the best driver's devices the last, since an index of 0 tells least. */
static struct site choose_site(void)
{
	struct netlink *netlink = netlink_open(-1);
	DIR *listing = directory_list(AT_FDCWD, UVERBS_CLASS);
	rdma_device_list devices = { 0 };
	struct site best = { 0 };
	const char *uverbs;

	if (netlink)
		netlink_list_devices(netlink, &devices);
	while ((uverbs = directory_next(listing))) {
		struct site site = { 0 };
		char path[160];

		TEXT_FORMAT(path, UVERBS_CLASS "/%s/ibdev", uverbs);
		TEXT_FORMAT(site.node, "/dev/infiniband/%s", uverbs);
		FILE_READ_TEXT(AT_FDCWD, path, site.device.name);

		const struct rdma_device *device =
			vec_find(known, &devices, text_equal(known->name, site.device.name));

		if (!device || !file_exists(AT_FDCWD, site.node))
			continue;
		site.device = *device;
		site.driver = driver_behind(uverbs, device->name);
		if (site.driver > best.driver ||
		    (site.driver == best.driver && device->index > best.device.index))
			best = site;
	}
	vec_free(&devices);
	directory_close(listing);
	netlink_close(netlink);
	return best;
}

static uint32_t read_kernel(void *peek, uint64_t address)
{
	return peek_word(peek, address);
}

static void survey_with(struct peek *peek, const struct site *site, struct surveyed_layout *result)
{
	struct search search = { read_kernel, peek, result->layout, FIELD_COUNT };
	const bool is_mlx5 = site->driver == SURVEY_MLX5;
	int uverbs = open(site->node, O_RDWR | O_CLOEXEC);
	int error = uverbs < 0 ? -errno : 0;
	const volatile struct peek_state *seen = peek_watch(peek, uverbs);
	struct specimens made = { 0 };

	error = error ? error : specimens_make(&made, uverbs, is_mlx5, seen);
	if (!error) {
		const struct peek_state places = *seen;

		find_offsets(&search, &made, &places, &site->device, is_mlx5);
	}
	descriptor_close(&uverbs);
	specimens_free(&made);
	result->layout = search.layout;
	if (error)
		TEXT_FORMAT(result->gap, "%s cannot be surveyed: %s", site->node, strerror(-error));
	else if (search.missing != FIELD_COUNT)
		TEXT_FORMAT(result->gap, "the place of %s cannot be verified",
		            layout_field_name(search.missing));
	else if (!made.has_devx)
		TEXT_FORMAT(result->gap, "%s offers no DEVX objects to survey", site->device.name);
}

static uint64_t run(struct job *job)
{
	struct visit *visit = (struct visit *)job;
	struct peek *peek = peek_open(visit->site.driver == SURVEY_MLX5);

	layout_clear(&visit->result.layout);
	if (peek)
		survey_with(peek, &visit->site, &visit->result);
	else
		explain_bpf_error(visit->result.gap, sizeof(visit->result.gap), -errno);
	peek_close(peek);
	return 0;
}

static void discard(struct job *job)
{
	free(job);
}

void survey_refresh(struct survey *survey)
{
	struct surveyed_layout *result = &survey->result;

	if (survey->driver == SURVEY_MLX5 || !layout_needs_survey() || privilege_was_dropped())
		return;

	const struct site site = choose_site();

	if (site.driver <= survey->driver)
		return;

	struct visit *visit = must_calloc(1, sizeof(*visit));

	*visit = (struct visit){ .job = { .run = run, .discard = discard }, .site = site };
	survey->driver = site.driver;
	job_submit(&visit->job);
	if (job_await(&visit->job, monotonic_ns() + PATIENCE_NS)) {
		visit->result.edition = result->edition + 1;
		*result = visit->result;
	} else {
		TEXT_FORMAT(result->gap, "%s does not answer the survey", site.device.name);
	}
	job_end(&visit->job);
}
