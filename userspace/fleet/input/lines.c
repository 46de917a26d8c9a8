// SPDX-License-Identifier: Apache-2.0
#include "fleet/input/lines.h"

#include <errno.h>
#include <unistd.h>
#include <unistr.h>

#include "base/text.h"
#include "fleet/input/limits.h"

enum {
	CHUNK_SIZE = 64 * 1024,
	ESCAPE = 0x1b,
};

/* Fills the chunk unless the input ends, so that no UTF-16 unit is split. */
static size_t read_chunk(struct line_reader *reader, unsigned char *chunk)
{
	size_t length = 0;

	while (length < CHUNK_SIZE && !reader->at_end) {
		const ssize_t got = read(reader->descriptor, chunk + length, CHUNK_SIZE - length);

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			TEXT_COPY(reader->problem, strerror(errno));
		reader->at_end = got <= 0;
		length += got > 0 ? (size_t)got : 0;
	}
	return length;
}

static enum text_encoding encoding_of(const unsigned char *start, size_t length)
{
	if (length >= 2 && ((start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1])))
		return ENCODING_UTF16_LE;
	if (length >= 2 && ((start[0] == 0xfe && start[1] == 0xff) || (!start[0] && start[1])))
		return ENCODING_UTF16_BE;
	return ENCODING_UTF8;
}

/* A static binary has no iconv modules. A pair of surrogates may span two chunks. */
static size_t decode_utf16(struct line_reader *reader, const unsigned char *from, size_t length,
                           char *to)
{
	const size_t high = reader->encoding == ENCODING_UTF16_LE;
	size_t used = 0;

	for (size_t i = 0; i + 1 < length; i += 2) {
		ucs4_t code_point;

		reader->units[reader->unit_count++] =
			(uint16_t)(from[i + high] << 8 | from[i + !high]);
		if (u16_mbtoucr(&code_point, reader->units, reader->unit_count) == -2)
			continue;
		used += (size_t)u8_uctomb((uint8_t *)to + used, code_point, 4);
		reader->unit_count = 0;
	}
	return used;
}

/* Leaves only line feeds, and spaces in place of NULs, so that lines are C strings. */
static size_t unify(struct line_reader *reader, char *text, size_t length)
{
	size_t kept = 0;

	if (!reader->after_return && !memchr(text, '\r', length) && !memchr(text, 0, length))
		return length;
	for (size_t i = 0; i < length; i++) {
		const char c = text[i];

		if (c != '\n' || !reader->after_return)
			text[kept++] = (char)(c == '\r' ? '\n' : c ? c : ' ');
		reader->after_return = c == '\r';
	}
	return kept;
}

static void refill(struct line_reader *reader)
{
	unsigned char chunk[CHUNK_SIZE];
	const size_t length = read_chunk(reader, chunk);
	size_t decoded = length;

	reader->text.count -= reader->start;
	if (reader->text.items)
		memmove(reader->text.items, reader->text.items + reader->start, reader->text.count);
	reader->start = 0;
	if (!reader->text.items || reader->text.capacity < reader->text.count + 2 * sizeof(chunk)) {
		reader->text.capacity = 2 * (reader->text.count + sizeof(chunk));
		reader->text.items = must_resize(reader->text.items, reader->text.capacity, 1);
	}

	char *end = reader->text.items + reader->text.count;

	if (reader->encoding == ENCODING_UNDECIDED)
		reader->encoding = encoding_of(chunk, length);
	if (reader->encoding == ENCODING_UTF8)
		memcpy(end, chunk, length);
	else
		decoded = decode_utf16(reader, chunk, length, end);
	reader->text.count += unify(reader, end, decoded);
	reader->total += length;
	if (reader->total > (uint64_t)FLEET_MOST_INPUT_MIB << 20)
		TEXT_FORMAT(reader->problem, "the input is past the limit of %d MiB",
		            FLEET_MOST_INPUT_MIB);
}

static void drop_colours(char *line)
{
	char *kept = strchr(line, ESCAPE);

	for (const char *from = kept; from; from++) {
		const size_t code = from[0] == ESCAPE && from[1] == '['
		                            ? 2 + strspn(from + 2, "0123456789;?")
		                            : 0;

		if (code && from[code]) {
			from += code;
			continue;
		}
		*kept++ = *from;
		if (!*from)
			break;
	}
}

/* Text pasted from a chat or a ticket has no-break spaces. */
static void restore_spaces(char *line)
{
	static const char no_break_space[] = "\xc2\xa0";
	char *kept = strstr(line, no_break_space);

	for (const char *from = kept; from; from++) {
		const bool is_space = text_starts_with(from, no_break_space);

		from += is_space;
		*kept++ = (char)(is_space ? ' ' : *from);
		if (!*from)
			break;
	}
}

static char *tidy(char *line)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";

	drop_colours(line);
	restore_spaces(line);
	return text_starts_with(line, byte_order_mark) ? line + strlen(byte_order_mark) : line;
}

char *line_reader_next(struct line_reader *reader)
{
	size_t length = 0;

	for (;; refill(reader)) {
		const size_t waiting = reader->text.count - reader->start;
		char *line = waiting ? reader->text.items + reader->start : NULL;
		const char *end = line ? memchr(line + length, '\n', waiting - length) : NULL;

		length = end ? (size_t)(end - line) : waiting;
		if (length > (size_t)FLEET_MOST_REPORT_MIB << 20)
			TEXT_FORMAT(reader->problem, "a line is past the limit of %d MiB",
			            FLEET_MOST_REPORT_MIB);
		if (reader->problem[0] || (!line && reader->at_end))
			return NULL;
		if (line && (end || reader->at_end)) {
			line[length] = '\0';
			reader->start += length + (end != NULL);
			reader->number++;
			return tidy(line);
		}
	}
}

void line_reader_free(struct line_reader *reader)
{
	vec_free(&reader->text);
}
