// SPDX-License-Identifier: Apache-2.0
#include "fleet/input/frame.h"

#include <ctype.h>

#include "base/text.h"
#include "fleet/input/limits.h"
#include "fleet/input/report.h"

static void keep(struct frame *frame, const char *text, size_t length)
{
	if (frame->skipping_at)
		return;
	if (frame->kept.count + length >= frame->kept.capacity) {
		frame->kept.capacity = 2 * frame->kept.capacity + length + 256;
		frame->kept.items = must_resize(frame->kept.items, frame->kept.capacity, 1);
	}
	memcpy(frame->kept.items + frame->kept.count, text, length);
	frame->kept.count += length;
	frame->kept.items[frame->kept.count] = '\0';
}

static bool in_list(const struct frame *frame)
{
	return frame->lists & 1;
}

static void end_key(struct frame *frame)
{
	const char *start = frame->kept.items + frame->member_start;
	const char *key = start + (*start == ',') + 1;

	if (report_key_is_read(key, (size_t)(frame->kept.items + frame->kept.count - 1 - key)))
		return;
	frame->kept.count = frame->member_start;
	frame->kept.items[frame->kept.count] = '\0';
	frame->skipping_at = frame->depth;
}

/* Gives where it stopped: after the closing quote, or at the end of the line. */
static const char *take_string(struct frame *frame, const char *text)
{
	const char *end = text;

	while (*end && frame->in_string) {
		if (!frame->escaped)
			end += strcspn(end, "\"\\");
		if (!*end)
			break;
		frame->in_string = *end != '"' || frame->escaped;
		frame->escaped = *end == '\\' && !frame->escaped;
		end++;
	}
	keep(frame, text, (size_t)(end - text));
	if (!frame->in_string && frame->in_key)
		end_key(frame);
	return end;
}

static void begin_string(struct frame *frame)
{
	frame->in_string = true;
	frame->in_key = !frame->skipping_at && !in_list(frame) &&
	                (frame->last == '{' || frame->last == ',');
	if (frame->in_key)
		frame->member_start =
			frame->kept.count - (frame->kept.items[frame->kept.count - 1] == ',');
}

/* Most objects of a report are counters, so {"change":N} is kept as N. */
static void unwrap_counter(struct frame *frame)
{
	static const char wrapper[] = "{\"change\":";
	char *start = memrchr(frame->kept.items, '{', frame->kept.count);

	if (!start || !text_starts_with(start, wrapper))
		return;

	const char *value = start + strlen(wrapper);
	const size_t length = strcspn(value, ",}");

	if (!text_equal(value + length, "}"))
		return;
	memmove(start, value, length);
	start[length] = '\0';
	frame->kept.count = (size_t)(start + length - frame->kept.items);
}

static enum frame_status take_mark(struct frame *frame, char mark)
{
	const bool closes = mark == '}' || mark == ']';

	if (frame->skipping_at == frame->depth && (closes || mark == ','))
		frame->skipping_at = 0;
	if (mark == '"') {
		begin_string(frame);
	} else if (mark == '{' || mark == '[') {
		if (++frame->depth > FLEET_MOST_DEPTH)
			return FRAME_TOO_DEEP;
		frame->lists = frame->lists << 1 | (mark == '[');
		frame->items += !frame->skipping_at;
	} else if (closes) {
		if (in_list(frame) != (mark == ']'))
			return FRAME_BROKEN;
		frame->lists >>= 1;
		frame->depth--;
	}
	/* The comma after a first member that was left out. */
	if (mark != ',' || frame->kept.items[frame->kept.count - 1] != '{')
		keep(frame, &mark, 1);
	if (mark == '}' && frame->depth && !frame->skipping_at)
		unwrap_counter(frame);
	frame->last = mark;
	return frame->depth ? FRAME_OPEN : FRAME_WHOLE;
}

enum frame_status frame_take(struct frame *frame, const char **text)
{
	enum frame_status status = FRAME_OPEN;
	const char *at = *text;

	while (*at && status == FRAME_OPEN) {
		if (frame->in_string) {
			at = take_string(frame, at);
		} else if (*at == ' ' || *at == '\t') {
			at++;
		} else if (frame->skipping_at && *at >= '0' && *at <= ':') {
			frame->last = *at++;
		} else {
			status = take_mark(frame, *at++);
		}
	}
	frame->size += (size_t)(at - *text);
	*text = at;
	if (status != FRAME_TOO_DEEP && (frame->size > (size_t)FLEET_MOST_REPORT_MIB << 20 ||
	                                 frame->kept.count > (size_t)FLEET_MOST_KEPT_KIB << 10 ||
	                                 frame->items > FLEET_MOST_ITEMS))
		return FRAME_TOO_LARGE;
	return status;
}

/* A launcher may have cut the line anywhere, so any start of one of these will do. */
static bool starts_literal(const char *text)
{
	static const char *const literals[] = { "true", "false", "null" };

	for (size_t i = 0; i < ARRAY_SIZE(literals); i++) {
		if (!strncmp(text, literals[i], strnlen(text, strlen(literals[i]))))
			return true;
	}
	return false;
}

bool frame_continues_with(const struct frame *frame, const char *line)
{
	const char *first = line + strspn(line, " \t");
	const bool wants_value = frame->last == ':' ||
	                         (in_list(frame) && (frame->last == '[' || frame->last == ','));

	if (text_starts_with(line, "ibtrace: "))
		return false;
	if (frame->in_string)
		return !text_equal(line, "{");
	if (!*first || strchr(",:]}", *first))
		return true;
	if (wants_value)
		return strchr("{[\"-", *first) || isdigit((unsigned char)*first) ||
		       starts_literal(first);
	/* Else a key is due, or the rest of a number or a literal. */
	return *first == '"' || (!strchr("{[,]}\"", frame->last) && *first != '{' &&
	                         strspn(first, "0123456789.+-Eaelrsu") == strcspn(first, ",]}"));
}

void frame_reset(struct frame *frame)
{
	vec_free(&frame->kept);
	*frame = (struct frame){ 0 };
}
