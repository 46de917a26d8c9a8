// SPDX-License-Identifier: Apache-2.0
#include "store/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/text.h"
#include "store/line_stream.h"
#include "store/rotation.h"

#define FRAME_MAGIC "\x28\xb5\x2f\xfd"

enum {
	MAGIC_BYTES = 4,
	SCAN_BYTES = 64 << 10,
	HEADER_REACH = 160 << 10, /* a header lies in a frame's first block */
	MAX_SEGMENTS = 1 << 21,   /* eight years at 1 Hz */
	MAX_FALSE_FRAMES = 1 << 14,
};

struct scan {
	struct recording *recording;
	struct line_stream *stream;
	size_t false_frames;
	int file;
	struct segment open; /* the latest in this file, which has no end yet */
};

static void close_segment(struct scan *scan, uint64_t end)
{
	scan->open.end = end;
	if (end > scan->open.offset)
		*vec_push(&scan->recording->segments) = scan->open;
}

static void note_header(struct scan *scan, uint64_t offset, struct recording_header *header)
{
	struct recording *recording = scan->recording;

	close_segment(scan, offset);
	scan->open = (struct segment){ .file = scan->open.file,
		                       .offset = offset,
		                       .has_header = true,
		                       .run_started_ns = header->run_started_ns,
		                       .wall_ns = header->wall_ns,
		                       .interval_ns = header->interval_ns };
	if (!recording->header.version) {
		recording->header = *header;
		*header = (struct recording_header){ 0 };
	} else if (header->run_started_ns != recording->header.run_started_ns) {
		recording->has_several_runs = true;
	}
}

static bool try_frame(struct scan *scan, uint64_t offset, const char *path)
{
	struct recording_header header = { 0 };
	const char *line;
	size_t length;

	line_stream_start(scan->stream, scan->file, offset, offset + HEADER_REACH);

	const bool is_header = line_stream_next(scan->stream, &line, &length) == LINE_READ &&
	                       header_read(&header, line, length);
	const uint32_t version = is_header ? header.version : 0;

	if (is_header)
		note_header(scan, offset, &header);
	else
		scan->false_frames++;
	header_free(&header);
	if (version > RECORDING_VERSION)
		log_line("%s has format version %" PRIu32
		         ", and this ibtrace reads up to %d: use a "
		         "newer one",
		         path, version, RECORDING_VERSION);
	else if (scan->false_frames > MAX_FALSE_FRAMES)
		log_line("%s is not an ibtrace recording: its zstd frames hold something else",
		         path);
	else if (scan->recording->segments.count > MAX_SEGMENTS)
		log_line("%s has more than %d segments", path, MAX_SEGMENTS);
	else
		return true;
	return false;
}

/* Lengths in a damaged file cannot be trusted, so frames are found by their first bytes. */
static bool scan_file(struct scan *scan, const char *path, uint64_t size)
{
	char bytes[SCAN_BYTES + MAGIC_BYTES - 1];

	for (uint64_t offset = 0; offset < size; offset += SCAN_BYTES) {
		/* A part that the disk cannot read is reported when a reader comes to it. */
		const ssize_t got = pread(scan->file, bytes, min_u64(sizeof(bytes), size - offset),
		                          (off_t)offset);
		const char *end = bytes + (got > 0 ? got : 0);

		for (const char *at = bytes;
		     (at = memmem(at, (size_t)(end - at), FRAME_MAGIC, MAGIC_BYTES)); at++) {
			if (!try_frame(scan, offset + (uint64_t)(at - bytes), path))
				return false;
		}
	}
	close_segment(scan, size);
	return true;
}

/* Seeking needs a file. What does not start as zstd is not worth filling a disk with. */
static int copy_to_file(int source)
{
	const char *folder = getenv("TMPDIR");
	char bytes[SCAN_BYTES];
	char name[PATH_MAX];
	ssize_t got = 0;

	TEXT_FORMAT(name, "%s/ibtrace-XXXXXX", folder && *folder ? folder : "/tmp");

	int copy = mkostemp(name, O_CLOEXEC);

	if (copy >= 0)
		unlink(name);
	for (bool is_first = true; copy >= 0 && (got = read(source, bytes, sizeof(bytes))) > 0;
	     is_first = false) {
		errno = ENOSPC;
		if (write(copy, bytes, (size_t)got) != got)
			descriptor_close(&copy);
		if (is_first &&
		    memcmp(bytes, FRAME_MAGIC, min_u64((uint64_t)got, MAGIC_BYTES)) != 0)
			break;
	}
	if (got < 0)
		descriptor_close(&copy);
	return copy;
}

static int open_seekable(struct recording_file *file, struct stat *status)
{
	int source = text_equal(file->path, "-")
	                     ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
	                     : open(file->path, O_RDONLY | O_NOCTTY | O_CLOEXEC);

	if (source < 0 || fstat(source, status) ||
	    (S_ISREG(status->st_mode) && !text_equal(file->path, "-")))
		return source;
	file->copy = copy_to_file(source);
	close(source);
	return file->copy < 0 || fstat(file->copy, status) ? -1
	                                                   : fcntl(file->copy, F_DUPFD_CLOEXEC, 0);
}

bool recording_is_at(const char *path)
{
	struct stat status;
	char start[MAGIC_BYTES];

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return !stat(path, &status) && S_ISDIR(status.st_mode);

	int file = open(path, O_RDONLY | O_CLOEXEC);
	const bool is_one = read(file, start, sizeof(start)) == sizeof(start) &&
	                    !memcmp(start, FRAME_MAGIC, sizeof(start));

	descriptor_close(&file);
	return is_one;
}

static void explain_other_content(int file, const char *path)
{
	char start[32] = "";

	if (pread(file, start, sizeof(start) - 1, 0) <= 0)
		log_line("%s is empty", path);
	else if (text_starts_with(start, "{\"type\":\"header\""))
		log_line("%s is a recording that was decompressed: compress it again with zstd",
		         path);
	else if (start[0] == '{')
		log_line("%s is JSON, not a recording: `ibtrace record -o FILE` makes one", path);
	else if (text_starts_with(start, FRAME_MAGIC))
		log_line("%s is not an ibtrace recording, or its start is cut, damaged or edited",
		         path);
	else
		log_line("%s is not an ibtrace recording", path);
}

static bool add_file(struct scan *scan, const char *path, bool is_alone)
{
	struct recording *recording = scan->recording;
	struct recording_file *file = vec_push(&recording->files);
	struct stat status = { 0 };

	*file = (struct recording_file){ must_strdup(path), -1 };
	scan->open = (struct segment){ .file = recording->files.count - 1 };
	scan->file = open_seekable(file, &status);
	if (scan->file < 0) {
		/* A running flight recorder may just have deleted it. */
		if (errno == ENOENT && !is_alone)
			return true;
		log_line("cannot read %s: %s", path, strerror(errno));
		return false;
	}

	bool is_usable = scan_file(scan, path, (uint64_t)status.st_size);

	if (is_usable && is_alone && !recording->header.version) {
		explain_other_content(scan->file, path);
		is_usable = false;
	}
	descriptor_close(&scan->file);
	return is_usable;
}

static bool add_folder(struct scan *scan, const char *folder)
{
	rotated_file_list files = { 0 };
	char path[PATH_MAX];
	bool is_usable = rotation_list(folder, &files);

	if (!is_usable)
		log_line("cannot read %s: %s", folder, strerror(errno));
	for (size_t i = 0; is_usable && i < files.count; i++) {
		TEXT_FORMAT(path, "%s/%s", folder, files.items[i].name);
		is_usable = add_file(scan, path, false);
	}
	vec_free(&files);
	if (is_usable && !scan->recording->header.version) {
		log_line("%s is a folder that holds no flight recorder's files", folder);
		return false;
	}
	return is_usable;
}

bool recording_open(struct recording *recording, const char *path)
{
	struct scan scan = { recording, line_stream_new(MAX_HEADER_BYTES), .file = -1 };
	struct stat status;

	*recording = (struct recording){ 0 };

	const bool is_usable = stat(path, &status) == 0 && S_ISDIR(status.st_mode)
	                               ? add_folder(&scan, path)
	                               : add_file(&scan, path, true);

	line_stream_free(scan.stream);
	if (!is_usable)
		recording_close(recording);
	return is_usable;
}

int recording_open_file(const struct recording *recording, size_t file)
{
	const struct recording_file *known = &recording->files.items[file];

	return known->copy >= 0 ? fcntl(known->copy, F_DUPFD_CLOEXEC, 0)
	                        : open(known->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

size_t recording_segment_at(const struct recording *recording, uint64_t wall_ns)
{
	for (size_t i = recording->segments.count; i--;) {
		const struct segment *segment = &recording->segments.items[i];

		if (segment->has_header && segment->wall_ns <= wall_ns)
			return i;
	}
	return 0;
}

void recording_close(struct recording *recording)
{
	vec_each(file, &recording->files) {
		free(file->path);
		descriptor_close(&file->copy);
	}
	vec_free(&recording->files);
	vec_free(&recording->segments);
	header_free(&recording->header);
}
