// SPDX-License-Identifier: GPL-2.0-only
/* The module, and the thread that is every adapter's processor. */
#include <linux/delay.h>
#include <linux/io.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

#include "connectx.h"

/* After this long without work, the thread looks for it less often. */
#define DROWSY_NS (20 * NSEC_PER_MSEC)

DEFINE_MUTEX(cx_lock);
struct cx_adapter *cx_adapters[CX_MAX_ADAPTERS];

unsigned int cx_adapter_count = 2;
module_param_named(adapters, cx_adapter_count, uint, 0444);
MODULE_PARM_DESC(adapters, "how many adapters to make, each with one port");

static unsigned long base;
module_param(base, ulong, 0444);
MODULE_PARM_DESC(base, "start of 4 MiB for each adapter, set aside with memmap=SIZE$BASE");

static struct task_struct *thread;

static bool run_adapters(void)
{
	bool worked = false;

	guard(mutex)(&cx_lock);
	for (int i = 0; i < cx_adapter_count; i++) {
		worked |= cx_firmware_run(cx_adapters[i]);
		cx_read_doorbells(cx_adapters[i]);
	}
	worked |= cx_serve_backlog();
	for (int i = 0; i < cx_adapter_count; i++)
		worked |= cx_notify_armed(cx_adapters[i]);
	return worked;
}

/*
 * A store to RAM cannot be trapped, so doorbells are polled. The thread outranks applications,
 * which spin on their CQs, and therefore sleeps after every round.
 */
static int run(void *unused)
{
	u64 worked_at = 0;

	sched_set_fifo_low(current);
	while (!kthread_should_stop()) {
		u32 pause_us;

		if (run_adapters())
			worked_at = ktime_get_ns();
		pause_us = ktime_get_ns() - worked_at < DROWSY_NS ? 150 : 1000;
		usleep_range_state(pause_us, pause_us + 50, TASK_IDLE);
	}
	return 0;
}

static void free_adapters(void)
{
	for (int i = 0; i < cx_adapter_count && cx_adapters[i]; i++) {
		cx_firmware_stop(cx_adapters[i]);
		iounmap((void __iomem __force *)cx_adapters[i]->bar);
		kvfree(cx_adapters[i]);
	}
}

static int make_adapter(u32 index)
{
	struct cx_adapter *adapter = kvzalloc(sizeof(*adapter), GFP_KERNEL);

	if (!adapter)
		return -ENOMEM;
	adapter->index = index;
	adapter->link_up = true;
	adapter->sm_lid = CX_SM_LID;
	adapter->speed = IB_SPEED_NDR;
	adapter->width = CX_WIDTH_4X;
	adapter->bar_address = base + index * CX_BAR_SIZE;
	/* Only the registers: the driver maps doorbell pages with another cache mode. */
	adapter->bar = (void __force *)ioremap(adapter->bar_address, CX_FIRST_UAR * PAGE_SIZE);
	if (!adapter->bar) {
		kvfree(adapter);
		return -ENOMEM;
	}
	memset(adapter->bar, 0, CX_FIRST_UAR * PAGE_SIZE);
	snprintf(adapter->description, sizeof(adapter->description), "lab mlx5_%u", index);
	cx_firmware_start(adapter);
	cx_adapters[index] = adapter;
	return 0;
}

static int __init connectx_init(void)
{
	int error = 0;

	if (!cx_adapter_count || cx_adapter_count > CX_MAX_ADAPTERS || !base ||
	    !IS_ALIGNED(base, CX_BAR_SIZE))
		return -EINVAL;
	if (region_intersects(base, cx_adapter_count * CX_BAR_SIZE, IORESOURCE_SYSTEM_RAM,
	                      IORES_DESC_NONE) != REGION_DISJOINT) {
		pr_err("the kernel uses the memory at %#lx; boot with memmap=\n", base);
		return -EBUSY;
	}
	for (int i = 0; i < cx_adapter_count && !error; i++)
		error = make_adapter(i);
	if (error)
		goto free;
	thread = kthread_run(run, NULL, "connectx");
	error = PTR_ERR_OR_ZERO(thread);
	if (error)
		goto free;
	error = cx_pci_add(base);
	if (error)
		goto stop;
	cx_control_add();
	return 0;
stop:
	kthread_stop(thread);
free:
	free_adapters();
	return error;
}

static void __exit connectx_exit(void)
{
	cx_control_remove();
	/* The driver says goodbye to the firmware, so the thread goes last. */
	cx_pci_remove();
	kthread_stop(thread);
	free_adapters();
}

module_init(connectx_init);
module_exit(connectx_exit);
MODULE_DESCRIPTION("An emulated ConnectX InfiniBand adapter, for tests");
MODULE_LICENSE("GPL");
