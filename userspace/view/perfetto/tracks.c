// SPDX-License-Identifier: Apache-2.0
#include "view/perfetto/tracks.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"

enum {
	FIRST_MADE_UP_PID = 5000001, /* above any that Linux gives */
	KEY_SIZE = 256,
};

struct group {
	char key[KEY_SIZE];
	uint32_t pid;
	UT_hash_handle hh;
	UT_hash_handle by_pid;
};

struct track {
	char key[KEY_SIZE];
	const char *name; /* within `key` */
	uint32_t group;
	uint64_t slice; /* its id; 0 for a counter */
	double value;
	bool is_set; /* in this window */
	UT_hash_handle hh;
};

struct tracks {
	FILE *out;
	struct json_writer json;
	bool has_begun;
	struct group *groups;
	struct group *groups_by_pid;
	uint32_t next_pid;
	struct track *open;
	uint64_t slice_count;
	uint64_t now_ns;
};

struct tracks *tracks_new(FILE *out)
{
	struct tracks *tracks = must_calloc(1, sizeof(*tracks));

	tracks->out = out;
	tracks->next_pid = FIRST_MADE_UP_PID;
	return tracks;
}

static struct json_writer *begin_event(struct tracks *tracks, const char *phase, uint32_t group,
                                       const char *name, uint64_t wall_ns)
{
	struct json_writer *json = &tracks->json;

	json_begin_object(json, NULL);
	json_put_string(json, "ph", phase);
	json_put_string(json, "name", name);
	json_put_u64(json, "pid", group);
	json_put_u64(json, "tid", group);
	json_put_u64(json, "ts", wall_ns / NS_PER_US);
	return json;
}

static void print_event(struct tracks *tracks)
{
	struct json_writer *json = &tracks->json;

	json_end_object(json);
	fputs(tracks->has_begun ? ",\n" : "{\"traceEvents\":[\n", tracks->out);
	fwrite(json->text, 1, json->length, tracks->out);
	json->length = 0;
	json->needs_comma = false;
	tracks->has_begun = true;
}

static void print_text_argument(struct tracks *tracks, const char *key, const char *text)
{
	json_begin_object(&tracks->json, "args");
	json_put_string(&tracks->json, key, text);
	json_end_object(&tracks->json);
	print_event(tracks);
}

static bool is_taken(const struct tracks *tracks, uint32_t pid)
{
	struct group *group;

	HASH_FIND(by_pid, tracks->groups_by_pid, &pid, sizeof(pid), group);
	return group != NULL;
}

uint32_t tracks_group(struct tracks *tracks, const char *key, const char *title, uint32_t pid)
{
	struct group *group;

	HASH_FIND_STR(tracks->groups, key, group);
	if (group)
		return group->pid;
	group = must_calloc(1, sizeof(*group));
	TEXT_COPY(group->key, key);
	group->pid =
		pid && pid < FIRST_MADE_UP_PID && !is_taken(tracks, pid) ? pid : tracks->next_pid++;
	HASH_ADD_STR(tracks->groups, key, group);
	HASH_ADD(by_pid, tracks->groups_by_pid, pid, sizeof(group->pid), group);
	begin_event(tracks, "M", group->pid, "process_name", 0);
	print_text_argument(tracks, "name", title);
	return group->pid;
}

static void print_counter(struct tracks *tracks, const struct track *track)
{
	struct json_writer *json =
		begin_event(tracks, "C", track->group, track->name, tracks->now_ns);

	/* A viewer appends this key to the track's name. */
	json_begin_object(json, "args");
	json_put_double(json, "value", track->value);
	json_end_object(json);
	print_event(tracks);
}

static void begin_slice_event(struct tracks *tracks, const char *phase, const struct track *track)
{
	struct json_writer *json =
		begin_event(tracks, phase, track->group, track->name, tracks->now_ns);
	char id[24];

	TEXT_FORMAT(id, "0x%llx", (unsigned long long)track->slice);
	json_put_string(json, "cat", "ibtrace");
	json_begin_object(json, "id2");
	json_put_string(json, "local", id);
	json_end_object(json);
}

static struct track *set_track(struct tracks *tracks, uint32_t group, const char *name,
                               bool *is_new)
{
	struct track *track;
	char key[KEY_SIZE];

	TEXT_FORMAT(key, "%u %s", group, name);
	HASH_FIND_STR(tracks->open, key, track);
	*is_new = !track;
	if (!track) {
		track = must_calloc(1, sizeof(*track));
		TEXT_COPY(track->key, key);
		track->name = track->key + strcspn(key, " ") + 1;
		track->group = group;
		HASH_ADD_STR(tracks->open, key, track);
	}
	track->is_set = true;
	return track;
}

void tracks_set_counter(struct tracks *tracks, uint32_t group, const char *name, double value)
{
	bool is_new;
	struct track *track = set_track(tracks, group, name, &is_new);

	if (!is_new && track->value == value)
		return;
	track->value = value;
	print_counter(tracks, track);
}

void tracks_set_slice(struct tracks *tracks, uint32_t group, const char *name, const char *detail)
{
	bool is_new;
	struct track *track = set_track(tracks, group, name, &is_new);

	if (!is_new)
		return;
	track->slice = ++tracks->slice_count;
	begin_slice_event(tracks, "b", track);
	print_text_argument(tracks, "detail", detail);
}

static void end_unset_tracks(struct tracks *tracks)
{
	struct track *track;
	struct track *following;

	HASH_ITER(hh, tracks->open, track, following) {
		if (track->is_set) {
			track->is_set = false;
			continue;
		}
		if (track->slice) {
			begin_slice_event(tracks, "e", track);
			print_event(tracks);
		} else {
			track->value = 0;
			print_counter(tracks, track);
		}
		HASH_DEL(tracks->open, track); // NOLINT(clang-analyzer-unix.Malloc): uthash
		free(track);
	}
}

void tracks_begin_window(struct tracks *tracks, uint64_t start_ns)
{
	if (start_ns != tracks->now_ns)
		end_unset_tracks(tracks);
	tracks->now_ns = start_ns;
}

void tracks_end_window(struct tracks *tracks, uint64_t end_ns)
{
	end_unset_tracks(tracks);
	tracks->now_ns = end_ns;
}

struct json_writer *tracks_begin_instant(struct tracks *tracks, uint32_t group, const char *name,
                                         uint64_t wall_ns)
{
	struct json_writer *json = begin_event(tracks, "i", group, name, wall_ns);

	json_put_string(json, "cat", "ibtrace");
	json_put_string(json, "s", "p");
	json_begin_object(json, "args");
	return json;
}

void tracks_end_instant(struct tracks *tracks)
{
	json_end_object(&tracks->json);
	print_event(tracks);
}

void tracks_finish(struct tracks *tracks)
{
	end_unset_tracks(tracks);
	if (tracks->has_begun)
		fputs("\n]}\n", tracks->out);
	HASH_CLEAR(by_pid, tracks->groups_by_pid);
	HASH_FREE(hh, tracks->groups);
	json_writer_free(&tracks->json);
	free(tracks);
}
