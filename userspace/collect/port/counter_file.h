// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stddef.h>

#include "collect/port/place.h"
#include "model/counter.h"

/* A counter's file, held open. One whose path is empty reads as absent. */
struct counter_file {
	int directory;
	char path[80];
	bool held;
	int descriptor;
};

/* Names the file if it exists, without opening it. */
bool counter_file_find(struct counter_file *file, int directory, const char *folder,
                       const char *name);
/* False, with the text empty, when it cannot be read. */
bool counter_file_text(struct counter_file *file, const struct port_place *place, char *text,
                       size_t size);
struct counter_reading counter_file_read(struct counter_file *file, const struct port_place *place);
/* For one that is read seldom, and so is not worth a descriptor. */
struct counter_reading counter_file_read_once(struct counter_file *file,
                                              const struct port_place *place);
/* Lets go of the descriptor; the next read opens the file again. */
void counter_file_close(struct counter_file *file);
