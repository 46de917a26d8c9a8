// SPDX-License-Identifier: Apache-2.0
#include "fleet/input/labels.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "fleet/input/limits.h"

static const char digits[] = "0123456789";

static bool label_character(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("._-@[],", c));
}

/* A colon is part of a label only inside an IPv6 address. */
static const char *label_end(const char *start)
{
	const char *end = start;
	const char *host = start;
	char address[INET6_ADDRSTRLEN];
	struct in6_addr parsed;

	for (; label_character(*end); end++)
		host = *end == '@' ? end + 1 : host;
	if (*end != ':')
		return end;
	host += *host == '[';

	size_t length = strspn(host, "0123456789abcdefABCDEF:.");

	length -= length && host[length - 1] == ':';
	TEXT_FORMAT(address, "%.*s", (int)length, host);
	if (inet_pton(AF_INET6, address, &parsed) != 1)
		return end;
	return host + length + (strspn(host + length, "%]") ? strcspn(host + length, ": <") : 0);
}

/* Around an IPv6 address they are neither a task's nor a set's. */
static void drop_brackets(char *label)
{
	for (char *at; strchr(label, ':') && (at = strpbrk(label, "[]"));)
		memmove(at, at + 1, strlen(at));
}

const char *label_host(const char *label)
{
	const char *at = strrchr(label, '@');

	return at ? at + 1 : label;
}

const char *label_split(const char *line, char label[LABEL_SIZE])
{
	static const char *const streams[] = { "<stdout>:", "<stderr>:" };
	const char *start = line + strspn(line, " ");
	const char *end = label_end(start);
	const char *rest = NULL;

	if (end[0] == ':' && (end[1] == ' ' || end[1] == '{' || !end[1]))
		rest = end + 1 + (end[1] == ' ');
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++) {
		if (text_starts_with(end, streams[i]))
			rest = end + strlen(streams[i]);
	}
	label[0] = '\0';
	if (!rest || end == start || end - start >= LABEL_SIZE)
		return line;
	text_copy(label, (size_t)(end - start) + 1, start);
	drop_brackets(label);
	return rest;
}

bool label_is_task(const char *label)
{
	return label[0] == '[' || !label[strspn(label, digits)];
}

bool label_is_launcher(const char *label)
{
	return text_starts_with(label, "pdsh@") || text_equal(label, "clush") ||
	       text_equal(label, "srun");
}

bool label_could_be_host(const char *label, const char *last_words)
{
	static const char *const of_a_login[] = { "ssh: ",  "bash: ",      "sh: ",
		                                  "sudo: ", "Connection ", "Permission denied" };
	static const char *const words[] = { "bash",       "debug1", "error",  "fatal",
		                             "ibtrace",    "info",   "mpirun", "note",
		                             "notice",     "salloc", "sbatch", "sh",
		                             "slurmstepd", "ssh",    "sudo",   "warning" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcasecmp(words[i], label) == 0)
			return false;
	}
	for (size_t i = 0; last_words && i < ARRAY_SIZE(of_a_login); i++) {
		if (text_starts_with(last_words, of_a_login[i]))
			return true;
	}
	return !last_words || islower((unsigned char)label[0]) || strpbrk(label, "0123456789-_");
}

struct hearing {
	bool (*apply)(void *context, const struct complaint *);
	void *context;
	struct complaint complaint;
	bool names_tasks;
	size_t count;
};

static bool tell(struct hearing *hearing, const char *name)
{
	struct complaint complaint = hearing->complaint;

	complaint.label = name;
	if (!hearing->names_tasks)
		complaint.host = label_host(name);
	return hearing->count++ <= FLEET_MOST_NODES && hearing->apply(hearing->context, &complaint);
}

/* Ranges such as "01-04,7", each number between a prefix and a suffix. */
static void tell_ranges(struct hearing *hearing, const char *prefix, const char *ranges,
                        const char *suffix)
{
	while (isdigit((unsigned char)*ranges)) {
		const int width = (int)strspn(ranges, digits);
		char *end = NULL;
		const unsigned long first = strtoul(ranges, &end, 10);
		const unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (unsigned long number = first; number <= last; number++) {
			char name[LABEL_SIZE];

			TEXT_FORMAT(name, "%s%0*lu%s", prefix, width, number, suffix);
			if (!tell(hearing, name))
				return;
		}
		ranges = end + (*end == ',');
	}
}

/* A set such as "login,gpu[01-04,07]-ib". It is cut up in place. */
static void tell_hosts(struct hearing *hearing, char *hosts)
{
	while (*hosts) {
		char *open = hosts + strcspn(hosts, "[,");
		char *close = *open == '[' ? strchr(open, ']') : NULL;
		char *end = close ? close + strcspn(close, ",") : open + strcspn(open, ",");
		char *next = end + (*end == ',');

		*end = '\0';
		if (close) {
			*open = '\0';
			tell_ranges(hearing, hosts, open + 1, close + 1);
		} else if (*hosts) {
			tell(hearing, hosts);
		}
		hosts = next;
	}
}

/*
 * pdsh@login: gpu-03: ssh exited with exit code 255
 * clush: gpu-[03-04] (2): exited with exit code 1
 * srun: error: Node failure on gpu-03
 * srun: error: gpu-03: tasks 2-3: Exited with exit code 1
 */
void complaint_parse(const char *rest, bool (*apply)(void *context, const struct complaint *),
                     void *context)
{
	const bool from_srun = text_starts_with(rest, "error: ");
	const char *start = from_srun ? rest + strlen("error: ") : rest;
	const char *end = label_end(start);
	struct hearing hearing = { .apply = apply, .context = context, .names_tasks = from_srun };

	const char *failed = strstr(rest, "Node failure on ");

	if (from_srun && failed) {
		char *nodes = must_strdup(failed + strlen("Node failure on "));

		nodes[label_end(nodes) - nodes] = '\0';
		hearing = (struct hearing){ .apply = apply,
			                    .context = context,
			                    .complaint.text = "node failure" };
		tell_hosts(&hearing, nodes);
		free(nodes);
		return;
	}

	const char *colon = text_starts_with(end, " (") ? strchr(end, ':') : end;

	if (end == start || !colon || !text_starts_with(colon, ": "))
		return;

	char *hosts = must_strdup(start);

	hosts[end - start] = '\0';
	drop_brackets(hosts);
	hearing.complaint = (struct complaint){ .host = hosts, .text = colon + 2 };
	if (!from_srun && label_could_be_host(hosts, NULL))
		tell_hosts(&hearing, hosts);
	else if (from_srun && text_starts_with(colon, ": task"))
		tell_ranges(&hearing, "", colon + strcspn(colon, digits), "");
	free(hosts);
}
