// SPDX-License-Identifier: Apache-2.0
#include "store/json_tape.h"

#include <yajl/yajl_parse.h>

#include "base/text.h"

struct filling {
	struct json_tape *tape;
	char *free_string;
	const char *key;
	uint32_t open; /* 1 + the place of the innermost open value, whose span holds the next one
	                  out */
};

static struct tape_value *append(struct filling *filling, enum tape_kind kind)
{
	__typeof__(filling->tape->values) *values = &filling->tape->values;
	struct tape_value *value = values->count < values->capacity
	                                   ? &values->items[values->count++]
	                                   : vec_push(values);

	*value = (struct tape_value){ .kind = kind, .span = 1, .key = filling->key };
	filling->key = "";
	if (filling->open)
		filling->tape->values.items[filling->open - 1].count++;
	return value;
}

/* There is room: with its terminator, a string is shorter than it was with its quotes. */
static const char *keep(struct filling *filling, const unsigned char *text, size_t length)
{
	char *kept = memcpy(filling->free_string, text, length);

	kept[length] = '\0';
	filling->free_string += length + 1;
	return kept;
}

static int on_null(void *filling)
{
	return append(filling, TAPE_NULL) != NULL;
}

static int on_boolean(void *filling, int truth)
{
	append(filling, TAPE_BOOL)->integer = truth != 0;
	return true;
}

/* yajl's own integers end at 2^63. */
static int on_number(void *filling, const char *text, size_t length)
{
	const bool is_negative = text[0] == '-';
	bool is_whole = true;
	uint64_t sum = 0;

	for (size_t i = is_negative; i < length; i++) {
		const unsigned int digit = (unsigned int)(text[i] - '0');

		is_whole &= digit <= 9;
		sum = sum * 10 + digit;
	}
	append(filling, is_whole ? TAPE_INTEGER : TAPE_FRACTION)->integer =
		is_negative ? -sum : sum;
	return true;
}

static int on_string(void *filling, const unsigned char *text, size_t length)
{
	append(filling, TAPE_STRING)->string = keep(filling, text, length);
	return true;
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
	struct filling *filling = context;

	filling->key = keep(filling, text, length);
	return true;
}

static int begin(struct filling *filling, enum tape_kind kind)
{
	append(filling, kind)->span = filling->open;
	filling->open = (uint32_t)filling->tape->values.count;
	return true;
}

static int on_object(void *filling)
{
	return begin(filling, TAPE_OBJECT);
}

static int on_array(void *filling)
{
	return begin(filling, TAPE_ARRAY);
}

static int on_end(void *context)
{
	struct filling *filling = context;
	const uint32_t place = filling->open - 1;
	struct tape_value *value = &filling->tape->values.items[place];

	filling->open = value->span;
	value->span = (uint32_t)filling->tape->values.count - place;
	return true;
}

const struct tape_value *tape_parse(struct json_tape *tape, const char *text, size_t length)
{
	static const yajl_callbacks callbacks = {
		on_null,   on_boolean, NULL,   NULL,     on_number, on_string,
		on_object, on_key,     on_end, on_array, on_end,
	};

	if (tape->strings_size <= length) {
		tape->strings_size = length + 1;
		tape->strings = must_resize(tape->strings, tape->strings_size, 1);
	}
	tape->values.count = 0;

	struct filling filling = { tape, tape->strings, "", 0 };
	yajl_handle parser = yajl_alloc(&callbacks, NULL, &filling);
	const bool is_json =
		yajl_config(parser, yajl_dont_validate_strings, 1) &&
		yajl_parse(parser, (const unsigned char *)text, length) == yajl_status_ok &&
		yajl_complete_parse(parser) == yajl_status_ok;

	yajl_free(parser);
	return is_json ? tape->values.items : NULL;
}

void tape_free(struct json_tape *tape)
{
	vec_free(&tape->values);
	free(tape->strings);
	*tape = (struct json_tape){ 0 };
}

const struct tape_value *tape_member(const struct tape_value *object, const char *key)
{
	if (!tape_is(object, TAPE_OBJECT))
		return NULL;
	tape_each(member, object) {
		if (member->key[0] == key[0] && text_equal(member->key, key))
			return member;
	}
	return NULL;
}
