// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collect/survey/search.h"
#include "probe/layout.h"

#define BASE UINT64_C(0xffff888000100000)

enum {
	SLAB_OBJECT = 512,
	LIST_AT = 32,
	CONTEXT_AT = 88,
	FILE_AT = 24,
};

static uint64_t memory[2 * SLAB_OBJECT / 8];

static uint32_t read_word(void *context, uint64_t address)
{
	const uint64_t at = address - BASE;

	(void)context;
	return at < sizeof(memory) ? (uint32_t)(memory[at / 8] >> at % 8 * 8) : 0;
}

static struct search search_context(void)
{
	struct search search = { .read = read_word, .missing = FIELD_COUNT };

	layout_clear(&search.layout);
	search_pointer(&search, FIELD_FILE_CONTEXT, BOTH(BASE),
	               (struct clue){ BOTH(BASE), UINT64_MAX, 0 }, SLAB_OBJECT);
	return search;
}

/* A file with an empty list, and its context as the next object of the slab. */
static void a_list_is_not_taken_for_the_pointer_to_a_neighbour(void **state)
{
	(void)state;
	memory[LIST_AT / 8] = memory[LIST_AT / 8 + 1] = BASE + LIST_AT;
	memory[(SLAB_OBJECT + FILE_AT) / 8] = BASE;
	assert_int_equal(search_context().missing, FIELD_FILE_CONTEXT);
	memory[CONTEXT_AT / 8] = BASE + SLAB_OBJECT;
	assert_int_equal(search_context().layout.offsets[FIELD_FILE_CONTEXT], CONTEXT_AT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_list_is_not_taken_for_the_pointer_to_a_neighbour),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
