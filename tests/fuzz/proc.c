// SPDX-License-Identifier: Apache-2.0
/* The input is the content of every file under /proc/PID. */

#include <assert.h>

#include "collect/host/proc_files.h"
#include "collect/host/tcp.h"
#include "collect/os/process.h"
#include "collect/os/process_text.h"
#include "probe/user/target.h"
#include "support/input.h"

static const uint8_t *content;
static size_t content_size;

/* The linker sends calls of file_read_all() here, for the parsers that read by themselves. */
char *__wrap_file_read_all(int directory, const char *path, size_t limit, size_t *length);
char *__wrap_file_read_all(int directory, const char *path, size_t limit, size_t *length)
{
	(void)directory;
	(void)path;
	(void)limit;
	if (length)
		*length = content_size;
	return input_as_text(content, content_size);
}

static void parse_as_text(void)
{
	char *text = input_as_text(content, content_size);
	struct identity identity = { 0 };
	struct process_stat stat;

	if (parse_process_stat(text, &stat))
		assert(memchr(stat.name, '\0', sizeof(stat.name)));
	parse_status_number(text, "Uid:");
	environment_identify(&(struct environment){ text, content_size }, &(struct identity){ 0 });
	parse_pod_folder(text, &(struct identity){ 0 });
	parse_cgroups(text, &identity);
	assert(memchr(identity.job, '\0', sizeof(identity.job)));
	assert(memchr(identity.pod, '\0', sizeof(identity.pod)));
	assert(memchr(identity.container, '\0', sizeof(identity.container)));
	free(text);
}

static void read_as_files(void)
{
	struct environment environment = environment_of(0);
	interface_list interfaces = interfaces_of(0);
	struct target target = { .directory = -1 };
	struct code_location location;

	environment_is_of_multi_node_rank(&environment);
	process_read_memlock(&(struct host_process){ 0 });
	target_locate(&target, UINT64_C(0x7f0000001000), &location);
	target_close(&target);
	vec_free(&interfaces);
	free(environment.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	content = data;
	content_size = size;
	parse_as_text();
	read_as_files();
	return 0;
}
