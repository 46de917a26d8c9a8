// SPDX-License-Identifier: Apache-2.0
/* The input is a recording as it is on disk. */

#include "store/reader.h"
#include "support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct recording recording;
	struct recorded_snapshot next;

	if (!recording_open(&recording, input_as_file(data, size)->path))
		return 0;

	struct reader *reader = reader_new(&recording, NULL, NULL);

	struct snapshot *last = recording_end(&recording, true).snapshot;

	reader_seek(reader, recording_segment_at(&recording, last ? last->wall_ns : 0));
	snapshot_release(last);
	reader_next(reader, &next);
	snapshot_release(next.snapshot);
	reader_seek(reader, 0);
	while (reader_next(reader, &next))
		snapshot_release(next.snapshot);
	reader_free(reader);
	recording_close(&recording);
	return 0;
}
