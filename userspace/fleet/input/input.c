// SPDX-License-Identifier: Apache-2.0
#include "fleet/input/input.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uthash.h>

#include "base/log.h"
#include "base/text.h"
#include "fleet/input/frame.h"
#include "fleet/input/labels.h"
#include "fleet/input/limits.h"
#include "fleet/input/lines.h"
#include "fleet/input/report.h"
#include "fleet/input/roster.h"

/* The lines of one file that share a label, or those that have none. */
struct stream {
	const char *label; /* or NULL */
	struct frame frame;
	bool has_node;
	const char *host; /* as a launcher gave it */
	char last_words[200];
	char complaint[120];
	UT_hash_handle hh;
};

struct input {
	struct fleet *fleet;
	struct roster *roster;
	const char *source;
	struct stream unlabelled;
	struct stream *streams;
	bool has_labelled_node;
	char refusal[128];
};

static const char REPORT_START[] = "{\"schema\":";

static struct stream *find_stream(const struct input *input, const char *label)
{
	struct stream *stream = NULL;

	HASH_FIND_STR(input->streams, label, stream);
	return stream;
}

static void refuse_nodes(struct input *input)
{
	TEXT_FORMAT(input->refusal, "the number of nodes is past the limit of %d",
	            FLEET_MOST_NODES);
}

static struct stream *stream_for(struct input *input, const char *label)
{
	if (!label[0])
		return &input->unlabelled;

	struct stream *stream = find_stream(input, label);

	if (stream)
		return stream;
	stream = must_calloc(1, sizeof(*stream));
	stream->label = fleet_text(input->fleet, label);
	HASH_ADD_KEYPTR(hh, input->streams, stream->label, strlen(label), stream);
	if (HASH_COUNT(input->streams) > FLEET_MOST_NODES)
		refuse_nodes(input);
	return stream;
}

static struct fleet_node *node_of(struct input *input, struct stream *stream, const char *hostname)
{
	struct fleet_node *node = roster_node(input->roster, input->source, stream->label,
	                                      hostname ? hostname : stream->host);

	stream->has_node = true;
	input->has_labelled_node |= stream->label != NULL;
	if (input->fleet->nodes.count > FLEET_MOST_NODES)
		refuse_nodes(input);
	return node;
}

static void set_problem(struct input *input, struct fleet_node *node, enum node_status status,
                        const char *problem)
{
	node->status = status;
	node->problem = fleet_text(input->fleet, problem);
}

/* Braces in a banner are no report, and leave no node behind. */
static void abandon_frame(struct input *input, struct stream *stream, const char *problem)
{
	const char *kept = stream->frame.kept.count ? stream->frame.kept.items : "";
	const char *hostname = report_peek_hostname(input->fleet, kept);

	if (hostname || strstr(kept, "\"schema\"") || strstr(kept, "\"adapters\""))
		set_problem(input, node_of(input, stream, hostname), NODE_INCOMPLETE, problem);
	frame_reset(&stream->frame);
}

static void cut_short(struct input *input, struct stream *stream)
{
	char problem[64];

	if (!stream->frame.depth)
		return;
	TEXT_FORMAT(problem, "it breaks off after %zu bytes", stream->frame.size);
	abandon_frame(input, stream, problem);
}

static void finish_frame(struct input *input, struct stream *stream)
{
	struct node_sample sample = { 0 };

	switch (report_parse(input->fleet, stream->frame.kept.items, &sample)) {
	case PARSE_DONE:
		fleet_add_sample(input->fleet, node_of(input, stream, sample.hostname), &sample);
		break;
	case PARSE_NO_REPORT:
		TEXT_COPY(stream->last_words, "JSON that has no list of adapters");
		break;
	case PARSE_DAMAGED:
		abandon_frame(input, stream, "its JSON is damaged");
		break;
	case PARSE_NEWER_SCHEMA:
		set_problem(input, node_of(input, stream, sample.hostname), NODE_FAILED,
		            "its schema is newer than this ibtrace can read");
		break;
	case PARSE_TOO_MANY_PORTS:
		TEXT_FORMAT(input->refusal, "a report is past the limit of %d ports",
		            FLEET_MOST_PORTS);
		break;
	}
	node_sample_free(&sample);
	frame_reset(&stream->frame);
}

static void copy_trimmed(char *to, size_t size, const char *from)
{
	text_copy(to, size, from + strspn(from, " \t"));
	for (size_t length = strlen(to); length && isblank((unsigned char)to[length - 1]); length--)
		to[length - 1] = '\0';
}

static void refuse_depth(struct input *input)
{
	TEXT_FORMAT(input->refusal, "the nesting is past the limit of %d levels", FLEET_MOST_DEPTH);
}

/* Reports may also be the items of a list, as `jq --slurp` makes one. NULL: no object follows. */
static const char *find_object(struct input *input, struct stream *stream, const char *text)
{
	const char *first = text + strspn(text, " \t[],");
	size_t depth = 0;

	for (const char *at = text; at < first && depth <= FLEET_MOST_DEPTH; at++)
		depth = *at == '[' ? depth + 1 : *at == ']' ? 0 : depth;
	if (depth > FLEET_MOST_DEPTH)
		refuse_depth(input);
	else if (*first == '{')
		return first;
	else if (*first)
		copy_trimmed(stream->last_words, sizeof(stream->last_words), text);
	return NULL;
}

static void take_text(struct input *input, struct stream *stream, const char *text)
{
	if (stream->frame.depth && !frame_continues_with(&stream->frame, text)) {
		if (text[strspn(text, " \t")] != '{')
			return;
		cut_short(input, stream);
	}
	while (!input->refusal[0] && *text) {
		if (!stream->frame.depth)
			text = find_object(input, stream, text);
		if (!text)
			return;
		switch (frame_take(&stream->frame, &text)) {
		case FRAME_OPEN:
			break;
		case FRAME_WHOLE:
			finish_frame(input, stream);
			break;
		case FRAME_BROKEN:
			abandon_frame(input, stream, "its JSON is damaged");
			return;
		case FRAME_TOO_DEEP:
			refuse_depth(input);
			break;
		case FRAME_TOO_LARGE:
			TEXT_FORMAT(input->refusal,
			            "a report is past the limit of %d MiB, or of %d KiB and %d "
			            "items in "
			            "the parts that are read",
			            FLEET_MOST_REPORT_MIB, FLEET_MOST_KEPT_KIB, FLEET_MOST_ITEMS);
			break;
		}
	}
}

/* pdsh puts nothing between a node's unfinished line and the next node's label. */
static struct stream *stream_after(struct input *input, struct stream *stream, char *before)
{
	const size_t length = strlen(before);

	if (length < 2 || !text_equal(before + length - 2, ": "))
		return stream;
	before[length - 2] = '\0';
	for (size_t i = length > LABEL_SIZE ? length - LABEL_SIZE : 0; i < length - 2; i++) {
		struct stream *known = find_stream(input, before + i);

		if (known) {
			before[i] = '\0';
			return known;
		}
	}
	return &input->unlabelled;
}

/* No report holds the start of a report, so wherever one stands, what went before has ended. */
static void take_line_of(struct input *input, struct stream *stream, char *text)
{
	char *start = strstr(text, REPORT_START);

	while (start && !input->refusal[0]) {
		*start = '\0';

		struct stream *next = stream_after(input, stream, text);

		take_text(input, stream, text);
		cut_short(input, stream);
		cut_short(input, next);
		*start = REPORT_START[0];
		stream = next;
		text = start;
		start = strstr(text + 1, REPORT_START);
	}
	take_text(input, stream, text);
}

static bool apply(void *context, const struct complaint *complaint)
{
	struct input *input = context;
	struct stream *stream = stream_for(input, complaint->label);

	stream->host = fleet_text(input->fleet, complaint->host);
	copy_trimmed(stream->complaint, sizeof(stream->complaint), complaint->text);
	return !input->refusal[0];
}

static void take_line(struct input *input, char *line)
{
	char label[LABEL_SIZE];
	char *rest = line + (label_split(line, label) - line);

	if (label_is_launcher(label))
		complaint_parse(rest, apply, input);
	else
		take_line_of(input, stream_for(input, label), rest);
}

static void add_failure(struct input *input, struct stream *stream)
{
	char problem[sizeof(stream->last_words) + sizeof(stream->complaint) + 32] = "";

	TEXT_COPY(problem, stream->complaint);
	if (stream->last_words[0])
		TEXT_APPEND(problem, "%sits last line was \"%s\"", problem[0] ? "; " : "",
		            stream->last_words);
	set_problem(input, node_of(input, stream, NULL), NODE_FAILED,
	            problem[0] ? problem : "it printed nothing");
}

static void finish_file(struct input *input)
{
	cut_short(input, &input->unlabelled);
	for (struct stream *stream = input->streams; stream; stream = stream->hh.next)
		cut_short(input, stream);

	/* Among unlabelled reports, a word and a colon start a message, not a node's line. */
	const bool labels_are_hosts = input->has_labelled_node || !input->unlabelled.has_node;

	for (struct stream *stream = input->streams; stream; stream = stream->hh.next) {
		if (!stream->has_node &&
		    (stream->complaint[0] ||
		     (labels_are_hosts && label_could_be_host(stream->label, stream->last_words))))
			add_failure(input, stream);
		else if (!stream->has_node)
			TEXT_FORMAT(input->unlabelled.last_words, "%s: %.60s", stream->label,
			            stream->last_words);
	}
	if (!input->has_labelled_node && !input->unlabelled.has_node)
		add_failure(input, &input->unlabelled);
}

static void input_free(struct input *input)
{
	struct stream *stream = input->streams;

	HASH_CLEAR(hh, input->streams);
	while (stream) {
		struct stream *next = stream->hh.next;

		frame_reset(&stream->frame);
		free(stream);
		stream = next;
	}
	frame_reset(&input->unlabelled.frame);
}

static bool read_lines(struct input *input, int descriptor)
{
	struct line_reader reader = { .descriptor = descriptor };
	struct stat status;
	char *line = NULL;

	if (!fstat(descriptor, &status) && status.st_size > (off_t)FLEET_MOST_INPUT_MIB << 20)
		reader.total = (uint64_t)status.st_size;
	while (!input->refusal[0] && (line = line_reader_next(&reader)))
		take_line(input, line);
	if (!input->refusal[0] && !reader.problem[0])
		finish_file(input);
	if (input->refusal[0])
		log_line("%s, line %" PRIu64 ": %s", input->source, reader.number, input->refusal);
	else if (reader.problem[0])
		log_line("%s: %s", input->source, reader.problem);
	line_reader_free(&reader);
	return !input->refusal[0] && !reader.problem[0];
}

int fleet_open_text(void *context, const char *path)
{
	const int descriptor = text_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
	                                             : open(path, O_RDONLY | O_CLOEXEC);

	(void)context;
	if (descriptor < 0)
		log_line("cannot open %s: %s", path, strerror(errno));
	return descriptor;
}

bool fleet_read(struct fleet *fleet, const string_list *paths, fleet_opener *open_file,
                void *context)
{
	struct roster roster = { .fleet = fleet };
	bool done = true;

	for (size_t i = 0; done && i < paths->count; i++) {
		const char *path = paths->items[i];
		const int descriptor = open_file(context, path);
		struct input input = {
			.fleet = fleet,
			.roster = &roster,
			.source = fleet_text(fleet, text_equal(path, "-") ? "standard input" : path)
		};

		done = descriptor >= 0 && read_lines(&input, descriptor);
		input_free(&input);
		if (descriptor >= 0)
			close(descriptor);
	}
	roster_finish(&roster);
	return done;
}
