// SPDX-License-Identifier: Apache-2.0
#include "fleet/input/fields.h"

#include "base/text.h"

/* No link comes near it, and sums of such rates stay finite. */
static const double GREATEST_NUMBER = 1e18;

json_object *member(const json_object *object, const char *key, json_type type)
{
	json_object *value = NULL;

	return json_object_object_get_ex(object, key, &value) && json_object_is_type(value, type)
	               ? value
	               : NULL;
}

const char *text_of(const json_object *object, const char *key)
{
	json_object *value = member(object, key, json_type_string);

	return value ? json_object_get_string(value) : "";
}

/* Some tools quote numbers, to keep all their digits. */
double number_of(const json_object *object, const char *key)
{
	json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);

	const json_type type = json_object_get_type(value);
	double number = -1;

	if (type == json_type_int || type == json_type_double) {
		number = json_object_get_double(value);
	} else if (type == json_type_string) {
		const char *text = json_object_get_string(value);

		/* json-c gives 0 for text that is no number. */
		if (json_object_get_double(value) > 0 || text_equal(text, "0"))
			number = json_object_get_double(value);
	}
	return number >= 0 && number <= GREATEST_NUMBER ? number : -1;
}

struct figure figure_from(const json_object *object, const char *key)
{
	const double number = number_of(object, key);

	return number < 0 ? FIGURE_UNKNOWN : figure_of((uint64_t)number);
}

size_t length_of(const json_object *list)
{
	return list ? json_object_array_length(list) : 0;
}
