// SPDX-License-Identifier: Apache-2.0
#include "collect/rings/send_ring.h"

#include "base/numbers.h"

enum {
	SEND_DOORBELL_AT = 6, /* the low half of the record's second word */
	FIRST_WINDOW = 2 * MOST_BLOCKS_IN_A_REQUEST,
	/* A request that is built and not yet rung for puts the ring ahead of its doorbell. */
	MOST_BLOCKS_UNRUNG = 256,
	SAMPLE_REQUESTS = 4096,
};

void send_ring_mark(const struct send_ring *ring, struct ring_mark marks[MARKS_PER_RING])
{
	const struct ring_place *place = &ring->place;

	marks[0].address = ring->doorbell ?: place->address + ring_offset(place, ring->head);
	marks[1].address = ring->doorbell ? 0 : place->address + ring_offset(place, ring->newest);
}

/* How many blocks the request with that index has; 0 when the copy holds something else there. */
static uint32_t blocks_at(const struct send_ring *ring, const uint8_t *bytes, uint16_t index)
{
	const struct request_name name = request_name(bytes);

	return name.index == index && name.qpn == ring->qpn ? name.blocks : 0;
}

static void halve(struct posted *posted)
{
	*posted = (struct posted){ posted->count / 2, posted->bytes / 2, posted->packets / 2 };
}

static void add_to_sample(struct send_ring *ring, const struct request *request,
                          const struct posted *posted)
{
	struct ring_sample *sample = &ring->news.sample;

	if (ring->sampled_requests >= SAMPLE_REQUESTS) {
		halve(&sample->single);
		halve(&sample->longer);
		sample->read_bytes /= 2;
		ring->sampled_blocks /= 2;
		ring->sampled_requests /= 2;
		ring->sampled_signals /= 2;
	}
	ring->sampled_blocks += request->blocks;
	ring->sampled_requests += posted->count;
	ring->sampled_signals += request->is_signalled;
	posted_add(posted->packets > 1 ? &sample->longer : &sample->single, posted);
	sample->read_bytes += request->operation == OP_READ ? posted->bytes : 0;
}

static void take(struct send_ring *ring, const uint8_t *copy, uint64_t now_ns)
{
	const struct request request =
		request_parse(copy, &ring->place, ring->head, ring->addressing);
	struct posted posted = { 0 };

	if (request.operation < OP_COUNT) {
		posted = (struct posted){ 1, request.bytes,
			                  max_u64((request.bytes + ring->mtu - 1) / ring->mtu, 1) };
		posted_add(&ring->tail.work[request.operation >= OP_READ ? RX : TX], &posted);
	}
	if (request.operation < OP_COUNT && ring->is_following)
		posted_add(&ring->news.ops[request.operation], &posted);
	add_to_sample(ring, &request, &posted);
	if (request.is_signalled) {
		ring->tail.index = ring->head;
		ring->tail.seen_ns = now_ns;
		*vec_push(&ring->outstanding) = ring->tail;
		ring->tail = (struct batch){ 0 };
	}
	memcpy(ring->newest_name, copy + ring_offset(&ring->place, ring->head),
	       sizeof(ring->newest_name));
	ring->newest = ring->head;
	ring->head += request.blocks;
}

/* Takes the requests that lie whole within so many blocks, up to one that is not the next. */
static uint32_t take_chain(struct send_ring *ring, const uint8_t *copy, uint32_t limit,
                           uint64_t now_ns)
{
	uint32_t taken = 0;

	for (uint32_t blocks;
	     taken < limit &&
	     (blocks = blocks_at(ring, copy + ring_offset(&ring->place, ring->head), ring->head)) &&
	     taken + blocks <= limit;
	     taken += blocks)
		take(ring, copy, now_ns);
	return taken;
}

/* Where the newest request in a copy of the whole ring ends; false when it holds none. */
static bool find_end(const struct send_ring *ring, const uint8_t *copy, uint16_t *end)
{
	bool found = false;

	for (uint32_t slot = 0; slot < ring->place.entries; slot++) {
		const struct request_name name = request_name(copy + (size_t)slot * BLOCK_BYTES);
		const uint16_t its_end = (uint16_t)(name.index + name.blocks);

		if (name.qpn != ring->qpn || !name.blocks ||
		    (name.index & (ring->place.entries - 1)) != slot)
			continue;
		if (!found || (int16_t)(its_end - *end) > 0)
			*end = its_end;
		found = true;
	}
	return found;
}

/* For a first look, and when the writer has lapped us: takes what is left, and counts the rest. */
static void catch_up(struct send_ring *ring, struct ring_memory *memory, uint64_t now_ns)
{
	const uint32_t entries = ring->place.entries;
	uint16_t end = 0;

	if (!ring_memory_fetch(memory, &ring->place, 0, entries) ||
	    !find_end(ring, memory->copy, &end)) {
		ring->was_unreadable = true;
		return;
	}

	const uint32_t ahead = ring->is_following ? (uint16_t)(end - ring->head) : entries;
	uint32_t left = (uint32_t)min_u64(ahead, entries);
	uint64_t missed = ahead - left;

	if (missed) {
		ring->news.times.completions += ring->outstanding.count;
		ring->outstanding.count = 0;
		ring->tail = (struct batch){ 0 };
	}
	for (ring->head = (uint16_t)(end - left);
	     (left -= take_chain(ring, memory->copy, left, now_ns)); left--) {
		ring->head++;
		missed++;
	}
	if (ring->is_following && missed && ring->sampled_blocks) {
		ring->news.missed_requests +=
			max_u64(missed * ring->sampled_requests / ring->sampled_blocks, 1);
		ring->news.times.completions +=
			missed * ring->sampled_signals / ring->sampled_blocks;
	}
	ring->is_following = true;
}

/* False when the requests up to the doorbell are not all there any more. */
static bool read_to_doorbell(struct send_ring *ring, struct ring_memory *memory,
                             const struct ring_mark *mark, uint64_t now_ns)
{
	const uint16_t ahead =
		(uint16_t)(ring_number(mark->bytes + SEND_DOORBELL_AT, 2) - ring->head);

	return !ahead || (ahead > UINT16_MAX - MOST_BLOCKS_UNRUNG) ||
	       (ahead <= ring->place.entries &&
	        ring_memory_fetch(memory, &ring->place, ring->head, ahead) &&
	        take_chain(ring, memory->copy, ahead, now_ns) == ahead);
}

/* The same where the next request shows that there is one, and the last that it has not lapped. */
static bool read_to_break(struct send_ring *ring, struct ring_memory *memory,
                          const struct ring_mark marks[MARKS_PER_RING], uint64_t now_ns)
{
	const uint32_t entries = ring->place.entries;
	bool goes_on = blocks_at(ring, marks[0].bytes, ring->head);

	if (memcmp(marks[1].bytes, ring->newest_name, sizeof(ring->newest_name)) != 0)
		return false;
	for (uint32_t window = FIRST_WINDOW, taken = 0; goes_on && taken < entries; window *= 4) {
		const uint32_t limit = (uint32_t)min_u64(window, entries);

		if (!ring_memory_fetch(memory, &ring->place, ring->head, limit))
			return false;

		const uint32_t chain = take_chain(ring, memory->copy, limit, now_ns);

		taken += chain;
		goes_on = chain && chain + MOST_BLOCKS_IN_A_REQUEST > limit;
	}
	return true;
}

bool send_ring_read(struct send_ring *ring, struct ring_memory *memory,
                    const struct ring_mark marks[MARKS_PER_RING], uint64_t now_ns)
{
	const uint16_t head = ring->head;

	if (!marks[0].address || (!ring->doorbell && !marks[1].address)) {
		ring->was_unreadable = true;
		return false;
	}
	/* A QP that has never posted has no request to be found by. */
	if (!ring->is_following && ring->doorbell &&
	    !ring_number(marks[0].bytes + SEND_DOORBELL_AT, 2))
		ring->is_following = true;
	if (!ring->is_following || !(ring->doorbell ? read_to_doorbell(ring, memory, marks, now_ns)
	                                            : read_to_break(ring, memory, marks, now_ns)))
		catch_up(ring, memory, now_ns);
	/* Its place has been used again, so it has completed whether or not that was seen. */
	send_ring_complete(ring, (uint16_t)(ring->head - ring->place.entries - 1));
	return ring->head != head;
}

void send_ring_complete(struct send_ring *ring, uint16_t index)
{
	size_t done = 0;

	while (done < ring->outstanding.count &&
	       (int16_t)(ring->outstanding.items[done].index - index) <= 0)
		done++;
	if (!done)
		return;
	ring->news.times.completions += done;
	ring->outstanding.count -= done;
	memmove(ring->outstanding.items, ring->outstanding.items + done,
	        ring->outstanding.count * sizeof(struct batch));
}

uint32_t send_ring_owner(const struct ring_place *place, struct ring_memory *memory)
{
	const uint32_t slots = (uint32_t)min_u64(MOST_BLOCKS_IN_A_REQUEST + 1, place->entries);
	bool is_blank = true;

	if (!ring_memory_fetch(memory, place, 0, slots))
		return UINT32_MAX;
	for (uint32_t slot = 0; slot < slots; slot++) {
		const struct request_name name =
			request_name(memory->copy + (size_t)slot * BLOCK_BYTES);

		if (name.blocks && name.qpn && (name.index & (place->entries - 1)) == slot)
			return name.qpn;
		is_blank &= !name.blocks && !name.qpn;
	}
	return is_blank ? 0 : UINT32_MAX;
}
