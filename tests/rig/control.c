// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module, and how a test drives it: "COMMAND NAME KEY=VALUE..." written to
 * /sys/kernel/debug/rig. The write returns when the work is done. scripts/lab/inside/rig lists the
 * commands.
 */
#include "rig.h"

#include <linux/debugfs.h>
#include <linux/module.h>

#define MAX_COMMAND_LENGTH 1024

static DEFINE_MUTEX(lock);
static DEFINE_XARRAY(devices);
static struct dentry *control;

static int add_device(struct ib_device *device)
{
	return xa_insert(&devices, device->index, device, GFP_KERNEL);
}

static void remove_device(struct ib_device *device, void *unused)
{
	guard(mutex)(&lock);
	rig_consumers_remove();
	xa_erase(&devices, device->index);
}

static struct ib_client client = { .name = "rig", .add = add_device, .remove = remove_device };

struct ib_device *rig_device(const char *name)
{
	struct ib_device *device;
	unsigned long index;

	xa_for_each(&devices, index, device) {
		if (strcmp(dev_name(&device->dev), name) == 0)
			return device;
	}
	return NULL;
}

/* Events that the emulated adapter has no way to raise. */
static int raise_event(const char *name, struct rig_arguments *arguments)
{
	static const struct rig_word types[] = {
		{ "sm", IB_EVENT_SM_CHANGE },
		{ "fatal", IB_EVENT_DEVICE_FATAL },
		{},
	};
	struct ib_event event = {
		.device = rig_device(name),
		.element.port_num = RIG_PORT,
		.event = rig_choice(arguments, "type", types, IB_EVENT_SM_CHANGE),
	};

	if (rig_arguments_check(arguments))
		return -EINVAL;
	if (!event.device)
		return rig_refuse("no device '%s'", name);
	ib_dispatch_event(&event);
	return 0;
}

static int destroy(struct rig_consumer *consumer, struct rig_arguments *arguments)
{
	rig_consumer_remove(consumer);
	return 0;
}

static int drain(struct rig_consumer *consumer, struct rig_arguments *arguments)
{
	return rig_wait(&consumer->near, 0);
}

static const struct command {
	const char *name;
	int (*on_name)(const char *name, struct rig_arguments *arguments);
	int (*on_consumer)(struct rig_consumer *consumer, struct rig_arguments *arguments);
} commands[] = {
	{ "event", .on_name = raise_event },       { "connect", .on_name = rig_consumer_add },
	{ "destroy", .on_consumer = destroy },     { "post", .on_consumer = rig_post },
	{ "receive", .on_consumer = rig_receive }, { "drain", .on_consumer = drain },
};

static int run_line(char *line)
{
	const char *verb = strsep(&line, " ");
	const char *name = strsep(&line, " ");
	const struct command *command = NULL;
	struct rig_arguments arguments;
	struct rig_consumer *consumer;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(commands[i].name, verb) == 0)
			command = &commands[i];
	}
	if (!command || !name)
		return rig_refuse("'%s' is no command, or lacks a name", verb);
	if (rig_arguments_parse(&arguments, line))
		return -EINVAL;
	if (command->on_name)
		return command->on_name(name, &arguments);
	consumer = rig_consumer_find(name);
	return consumer ? command->on_consumer(consumer, &arguments)
	                : rig_refuse("no connection '%s'", name);
}

static ssize_t control_write(struct file *file, const char __user *text, size_t length,
                             loff_t *position)
{
	char *line = length > MAX_COMMAND_LENGTH ? ERR_PTR(-E2BIG) : memdup_user_nul(text, length);
	int error;

	if (IS_ERR(line))
		return PTR_ERR(line);
	error = mutex_lock_interruptible(&lock);
	if (!error) {
		error = run_line(strim(line));
		mutex_unlock(&lock);
	}
	kfree(line);
	return error ?: (ssize_t)length;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.write = control_write,
};

static int __init rig_init(void)
{
	const int error = ib_register_client(&client);

	if (!error)
		control = debugfs_create_file("rig", 0200, NULL, NULL, &control_fops);
	return error;
}

static void __exit rig_exit(void)
{
	debugfs_remove(control);
	ib_unregister_client(&client);
}

module_init(rig_init);
module_exit(rig_exit);
MODULE_DESCRIPTION("A kernel consumer of InfiniBand verbs, for tests only");
MODULE_LICENSE("GPL");
