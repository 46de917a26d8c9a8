// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What pdsh, clush, srun and mpirun put before a node's lines, and what they say themselves. */

#include <stdbool.h>
#include <stddef.h>

enum {
	LABEL_SIZE = 128
};

/* Splits "LABEL: rest" and gives the rest; without a label, all of it and an empty `label`. */
const char *label_split(const char *line, char label[LABEL_SIZE]);
/* A task's number, as from srun, which says nothing of the host. */
bool label_is_task(const char *label);
bool label_is_launcher(const char *label);
/* False for words that merely come before a colon, such as "Warning" or "ssh". `last_words` are
 * those under that label, or NULL for a name that a launcher gave. */
bool label_could_be_host(const char *label, const char *last_words);
/* Without the user that `ssh user@host` was given. */
const char *label_host(const char *label);

/* What a launcher says of one node. `label` is that of the node's lines. */
struct complaint {
	const char *label;
	const char *host;
	const char *text;
};

/* Calls `apply` for each node that the rest of a launcher's line names, until it gives false. */
void complaint_parse(const char *rest, bool (*apply)(void *context, const struct complaint *),
                     void *context);
