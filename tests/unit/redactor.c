// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "bundle/redacted_snapshot.h"

static void no_spelling_of_a_name_or_an_address_is_left(void **state)
{
	static const char *const spellings[] = {
		"GPU-07",
		"gpu-07.cluster.example",
		"0x0002c903000e0b72",
		"0x2c903000e0b72",
		"0002:c903:000e:0b72",
		"fe80::2:c903:e:b72",
		"fe800000000000000002c903000e0b72",
		"::ffff:10.1.2.3",
		"10.1.2.3",
		"00:02:c9:0e:0b:72",
	};
	struct redactor redactor = { 0 };

	(void)state;
	redactor_learn_host(&redactor, "gpu-07.cluster.example");
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		char *once = redacted(&redactor, spellings[i]),
		     *again = redacted(&redactor, spellings[i]);

		assert_string_not_equal(once, spellings[i]);
		assert_null(strstr(once, "c903"));
		assert_string_equal(once, again);
		free(once);
		free(again);
	}
	redactor_free(&redactor);
}

static void an_address_given_as_a_host_keeps_its_subnet(void **state)
{
	struct redactor redactor = { 0 };

	(void)state;
	redactor_learn_host(&redactor, "10.1.2.3");

	char *one = redacted(&redactor, "10.1.2.3"), *other = redacted(&redactor, "10.1.2.200");

	assert_non_null(strchr(one, '.'));
	assert_memory_equal(one, other, (size_t)(strrchr(one, '.') - one));
	assert_string_not_equal(one, other);
	free(one);
	free(other);
	redactor_free(&redactor);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_spelling_of_a_name_or_an_address_is_left),
		cmocka_unit_test(an_address_given_as_a_host_keeps_its_subnet),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
