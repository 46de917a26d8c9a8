// SPDX-License-Identifier: Apache-2.0
#include "probe/force.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "fields.h"

/* Copies the next word and gives the rest of the list; NULL when there is no word. */
static const char *next_word(const char *list, char *word, size_t size)
{
	if (!list)
		return NULL;
	list += strspn(list, ",");

	const size_t length = strcspn(list, ",");

	text_format(word, size, "%.*s", (int)length, list);
	return length ? list + length : NULL;
}

bool is_forced(const char *fallback)
{
	const char *list = getenv("IBTRACE_FORCE");
	char word[96];

	while ((list = next_word(list, word, sizeof(word)))) {
		if (text_equal(word, fallback))
			return true;
	}
	return false;
}

static bool is_fallback(const char *word)
{
#define WRONG(id, type, path) "wrong=" #type "." #path,
	static const char *const plain[] = { "old-kernel",
		                             "no-btf",
		                             "no-module-btf",
		                             "no-survey",
		                             "own-layout",
		                             "unsafe-returns",
		                             KERNEL_FIELDS(WRONG) MODULE_FIELDS(WRONG) };

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		if (text_equal(word, plain[i]))
			return true;
	}
	return false;
}

bool find_unknown_forced(char *word, size_t size)
{
	const char *list = getenv("IBTRACE_FORCE");

	while ((list = next_word(list, word, size))) {
		if (!is_fallback(word))
			return true;
	}
	return false;
}
