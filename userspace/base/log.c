// SPDX-License-Identifier: Apache-2.0
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/lock.h"
#include "base/text.h"

enum {
	LINE_SIZE = 1024
};

static struct {
	pthread_mutex_t lock;
	bool verbose;
	bool holding;
	char held[LINE_SIZE];
} journal = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void __attribute__((format(printf, 1, 0))) emit(const char *format, va_list arguments)
{
	char raw[LINE_SIZE];
	char line[LINE_SIZE];

	vsnprintf(raw, sizeof(raw), format, arguments);
	text_printable(line, sizeof(line), raw, false);
	HOLD(&journal.lock);
	if (journal.holding)
		TEXT_COPY(journal.held, line);
	else
		fprintf(stderr, "ibtrace: %s\n", line);
}

void log_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	emit(format, arguments);
	va_end(arguments);
}

void log_detail(const char *format, ...)
{
	va_list arguments;

	if (!journal.verbose)
		return;
	va_start(arguments, format);
	emit(format, arguments);
	va_end(arguments);
}

void log_set_verbose(bool verbose)
{
	journal.verbose = verbose;
}

void log_hold(bool hold)
{
	HOLD(&journal.lock);
	journal.holding = hold;
	if (!hold && journal.held[0])
		fprintf(stderr, "ibtrace: %s\n", journal.held);
	journal.held[0] = '\0';
}

bool log_take_held(char *line, size_t size)
{
	pthread_mutex_lock(&journal.lock);
	text_copy(line, size, journal.held);
	journal.held[0] = '\0';
	pthread_mutex_unlock(&journal.lock);
	return line[0] != '\0';
}
