// SPDX-License-Identifier: Apache-2.0
#include "collect/rings/request.h"

/* A request is up to 63 segments: control, the peer's address, the remote one, then the data. */
enum {
	SEGMENT_BYTES = 16,
	SEGMENT_COUNT_MASK = 0x3f,
	OPCODE_AT = 3,
	FLAGS_AT = 11,
	SIGNALLED = 0x08,
	LONG_ADDRESS_AT = 8,
	LONG_ADDRESS = 0x80,
	PEER_LID_AT = 14,
	ATOMIC_BYTES = 8,
};

#define IS_INLINE UINT32_C(0x80000000)

struct request_name request_name(const uint8_t bytes[8])
{
	const uint32_t size = (bytes[7] & SEGMENT_COUNT_MASK) * SEGMENT_BYTES;

	return (struct request_name){ (uint16_t)ring_number(bytes + 1, 2),
		                      ring_number(bytes + 4, 3),
		                      (size + BLOCK_BYTES - 1) / BLOCK_BYTES };
}

static enum operation operation_of(uint8_t opcode)
{
	switch (opcode) {
	case 0x01: /* with invalidate */
	case 0x0a:
	case 0x0b: /* with immediate */
		return OP_SEND;
	case 0x08:
	case 0x09:
		return OP_WRITE;
	case 0x10:
		return OP_READ;
	case 0x11:
	case 0x12:
	case 0x14: /* masked */
	case 0x15:
		return OP_ATOMIC;
	default:
		return OP_COUNT;
	}
}

static const uint8_t *segment_at(const uint8_t *copy, const struct ring_place *place,
                                 uint16_t index, uint32_t number)
{
	const uint32_t offset = number * SEGMENT_BYTES;

	return copy + ring_offset(place, index + offset / BLOCK_BYTES) + offset % BLOCK_BYTES;
}

/* A DC address starts with a short key and ends with a LID. No other segment is like that. */
static bool is_address(const uint8_t *segment, enum addressing addressing)
{
	return addressing == ADDRESSED_IF_DC
	               ? !ring_number(segment, 4) && ring_number(segment + PEER_LID_AT, 2)
	               : addressing == ADDRESSED_ALWAYS;
}

struct request request_parse(const uint8_t *copy, const struct ring_place *place, uint16_t index,
                             enum addressing addressing)
{
	const uint8_t *control = segment_at(copy, place, index, 0);
	const uint8_t *second = segment_at(copy, place, index, 1);
	const uint32_t segments = control[7] & SEGMENT_COUNT_MASK;
	struct request request = { request_name(control).blocks, operation_of(control[OPCODE_AT]),
		                   .is_signalled = control[FLAGS_AT] & SIGNALLED };
	uint32_t next = request.operation == OP_SEND ? 1 : 2;

	if (request.operation >= OP_ATOMIC) {
		request.bytes = request.operation == OP_ATOMIC ? ATOMIC_BYTES : 0;
		return request;
	}
	if (is_address(second, addressing))
		next += second[LONG_ADDRESS_AT] & LONG_ADDRESS ? 3 : 1;
	while (next < segments) {
		const uint32_t word = ring_number(segment_at(copy, place, index, next), 4);
		const uint32_t length = word & ~IS_INLINE;

		next += word & IS_INLINE ? (length + 4 + SEGMENT_BYTES - 1) / SEGMENT_BYTES : 1;
		request.bytes += next <= segments ? length : 0;
	}
	return request;
}
