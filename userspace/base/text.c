// SPDX-License-Identifier: Apache-2.0
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

void text_copy(char *to, size_t size, const char *from)
{
	const size_t length = strnlen(from, size - 1);

	memmove(to, from, length);
	to[length] = '\0';
}

void text_format(char *to, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(to, size, format, arguments);
	va_end(arguments);
}

void text_append(char *to, size_t size, const char *format, ...)
{
	const size_t used = strnlen(to, size - 1);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(to + used, size - used, format, arguments);
	va_end(arguments);
}

bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_to_u64(const char *text, uint64_t *value)
{
	uint64_t sum = 0;

	if (!*text)
		return false;
	for (; *text; text++) {
		if (*text < '0' || *text > '9' || __builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, *text - '0', &sum))
			return false;
	}
	*value = sum;
	return true;
}

size_t utf8_decode(const char *text, uint32_t *code_point)
{
	const int length = u8_strmbtouc(code_point, (const uint8_t *)text);

	return length > 0 ? (size_t)length : 0;
}

static bool is_visible(uint32_t code_point)
{
	return !uc_is_general_category_withtable(code_point,
	                                         UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf |
	                                                 UC_CATEGORY_MASK_Zl | UC_CATEGORY_MASK_Zp);
}

const char *text_printable(char *to, size_t size, const char *from, bool ascii)
{
	size_t used = 0;

	while (*from) {
		uint32_t code_point = 0;
		const size_t length = utf8_decode(from, &code_point);
		const bool keep = length && is_visible(code_point) && (length == 1 || !ascii);
		const size_t needed = keep ? length : strlen("\\x00");

		if (used + needed >= size)
			break;
		if (keep)
			memcpy(to + used, from, length);
		else
			snprintf(to + used, size - used, "\\x%02x", (unsigned char)*from);
		used += needed;
		from += keep ? length : 1;
	}
	to[used] = '\0';
	return to;
}
