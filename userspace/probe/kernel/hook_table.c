// SPDX-License-Identifier: Apache-2.0
#include "probe/kernel/hook_table.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <rdma/ib_user_ioctl_verbs.h>

#include "cm.skel.h"
#include "core.skel.h"
#include "driver.skel.h"
#include "objects.skel.h"
#include "uverbs.skel.h"

/* Of enum rdma_driver_id, and newer than the headers that this is built with. */
enum {
	DRIVER_ID_IONIC = 21
};

#define DRIVER_ROW(name, module, prefix, srq_need, ...)                                            \
	{ #name,                                                                                   \
	  module,                                                                                  \
	  driver_bpf__elf_bytes,                                                                   \
	  {                                                                                        \
		  { HOOK_post_send, { prefix "_post_send" }, NEED_ALWAYS },                        \
		  { HOOK_poll_cq, { prefix "_poll_cq" }, NEED_ALWAYS },                            \
		  { HOOK_post_recv,                                                                \
		    { prefix "_post_recv", prefix "_post_receive" },                               \
		    NEED_FOR_EVENTS },                                                             \
		  { HOOK_post_srq_recv, { prefix "_post_srq_recv" }, srq_need },                   \
	  },                                                                                       \
	  .driver_ids = __VA_ARGS__ },

const struct hook_set hook_sets[HOOK_SET_COUNT] = {
	/* The end of a QP is hooked first, or one that lived while we attached would stay for ever. */
	[CORE_SET] = { "ib_core", "ib_core", core_bpf__elf_bytes, .hooks = {
		{ HOOK_destroy, { "ib_destroy_qp_user" }, NEED_ALWAYS },
		{ HOOK_modify, { "ib_modify_qp" }, NEED_ALWAYS },
		{ HOOK_modify_user, { "ib_modify_qp_with_udata" }, NEED_ALWAYS },
		{ HOOK_query, { "ib_query_qp" }, NEED_ALWAYS },
		{ HOOK_create_kernel, { "ib_create_qp_kernel" }, NEED_ALWAYS },
		{ HOOK_create_user, { "ib_create_qp_user" }, NEED_ALWAYS },
		{ HOOK_device_event, { "ib_dispatch_event_clients" }, NEED_FOR_EVENTS },
		{ HOOK_alloc_mr, { "ib_alloc_mr" }, NEED_FOR_EVENTS },
	} },
	{ "ib_uverbs", "ib_uverbs", uverbs_bpf__elf_bytes, .hooks = {
		{ HOOK_qp_event, { "ib_uverbs_qp_event_handler" }, NEED_FOR_EVENTS },
		{ HOOK_pin, { "ib_umem_get", "__ib_umem_get_va" }, NEED_FOR_EVENTS },
		{ HOOK_pin_peer, { "ib_umem_get_peer" }, NEED_IF_PRESENT },
		{ HOOK_pin_dmabuf, { "ib_umem_dmabuf_get" }, NEED_IF_PRESENT },
		{ HOOK_pin_on_demand, { "ib_umem_odp_get" }, NEED_IF_PRESENT },
	} },
	{ "rdma_cm", "rdma_cm", cm_bpf__elf_bytes, .hooks = {
		{ HOOK_cm_event, { "cma_cm_event_handler" }, NEED_FOR_EVENTS },
	} },
	{ "DEVX", "mlx5_ib", objects_bpf__elf_bytes, .hooked_module = "mlx5_core", .hooks = {
		{ HOOK_command, { "mlx5_cmd_do", "mlx5_cmd_exec" }, NEED_ALWAYS },
	} },
	PROBED_DRIVERS(DRIVER_ROW)
};

/* Each gives a request a struct ib_cqe of its own, and holds it until the completion. */
static const char unique_id_owners[UNIQUE_ID_OWNERS][OWNER_NAME_WORDS * sizeof(__u64)] = {
	"nvme_rdma",
	"nvmet_rdma",
	"rpcrdma",
};

#define HOOK_NAME(name) #name,

const char *hook_name(enum hook_id id)
{
	static const char *const names[HOOK_COUNT] = { HOOKS(HOOK_NAME) };

	return names[id];
}

bool hook_set_serves(const struct hook_set *set, uint32_t driver_id)
{
	return driver_id && (driver_id == set->driver_ids[0] || driver_id == set->driver_ids[1]);
}

void hook_config_init(struct hook_config *config)
{
	struct stat own;

	*config = (struct hook_config){ .page_bytes = (__u64)getpagesize() };
	memcpy(config->unique_id_owners, unique_id_owners, sizeof(unique_id_owners));
	if (stat("/proc/self/ns/pid", &own))
		return;
	/* The kernel keeps 20 bits for the minor number, unlike stat(). */
	config->pid_namespace_device = (__u64)major(own.st_dev) << 20 | minor(own.st_dev);
	config->pid_namespace_inode = own.st_ino;
}
