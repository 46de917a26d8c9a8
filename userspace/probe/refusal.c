// SPDX-License-Identifier: Apache-2.0
#include "probe/refusal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/libbpf.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "probe/privilege.h"

enum {
	LOG_LINES = 30
};

/* CAP_SYS_ADMIN stands in for the others, and is itself needed only where they are not enough. */
static const char *missing_capabilities(void)
{
	if (!privilege_lacks(CAP_SYS_ADMIN))
		return NULL;
	if (privilege_lacks(CAP_BPF))
		return privilege_lacks(CAP_PERFMON) ? "CAP_BPF and CAP_PERFMON" : "CAP_BPF";
	return privilege_lacks(CAP_PERFMON) ? "CAP_PERFMON" : "CAP_SYS_ADMIN";
}

static bool is_locked_down(void)
{
	char modes[96];

	return !FILE_READ_TEXT(AT_FDCWD, "/sys/kernel/security/lockdown", modes) &&
	       strstr(modes, "[confidentiality]");
}

void explain_bpf_error(char *text, size_t size, int error)
{
	const bool refused = error == -EPERM || error == -EACCES;
	const char *missing = refused ? missing_capabilities() : NULL;

	if (missing)
		text_format(text, size, "missing %s: run with sudo", missing);
	else if (is_locked_down())
		text_copy(text, size, "the kernel's lockdown forbids reading its memory");
	else if (error == -EPERM)
		text_copy(text, size,
		          "BPF is not permitted here: run outside the container or sandbox");
	else
		text_format(text, size, "%s; --verbose tells more",
		            error == -EACCES ? "the verifier refused" : strerror(-error));
}

/* A verifier's log runs to megabytes, and its verdict is at the end. */
static char *last_lines(char *text)
{
	char *start = text + strlen(text);

	for (int lines = 0; start > text && lines < LOG_LINES; start--)
		lines += start[-1] == '\n';
	return start;
}

__attribute__((format(printf, 2, 0))) static int print_libbpf(enum libbpf_print_level level,
                                                              const char *format, va_list arguments)
{
	char *text;
	char *rest;

	if (level == LIBBPF_DEBUG || vasprintf(&text, format, arguments) < 0)
		return 0;
	for (char *line = strtok_r(last_lines(text), "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		log_detail("%s", line);
	free(text);
	return 0;
}

void quieten_libbpf(void)
{
	libbpf_set_print(print_libbpf);
}
