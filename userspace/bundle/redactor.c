// SPDX-License-Identifier: Apache-2.0
#include "bundle/redactor.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>
#include <sys/random.h>

#include "base/numbers.h"
#include "base/text.h"

#define HEX2 "[[:xdigit:]][[:xdigit:]]"
#define HEX4 HEX2 HEX2

/* Each has a tree of its own, whose root is that place in `bits`. */
enum space {
	SPACE_IPV4,
	SPACE_PREFIX,
	SPACE_GUID, /* also the second half of a GID */
	SPACE_HARDWARE,
	SPACE_COUNT
};

enum {
	LONGEST_ADDRESS = 64,
	/* A shorter number is a job's only where the text says so. */
	TELLING_DIGITS = 5,
};

void redactor_learn(struct redactor *redactor, const char *kind, const char *name)
{
	size_t number = 1;

	if (!name || !name[0] || vec_find(known, &redactor->aliases, text_equal(known->name, name)))
		return;
	vec_each(known, &redactor->aliases)
		number += text_starts_with(known->stand_in, kind);

	struct alias *alias = vec_push(&redactor->aliases);

	alias->name = must_strdup(name);
	TEXT_FORMAT(alias->stand_in, "%s%zu", kind, number);
}

/* Whether a bit flips is drawn once for each prefix before it. The first always does. */
static void scramble(struct redactor *redactor, enum space space, uint8_t *bytes, size_t size)
{
	uint32_t at = space;

	while (redactor->bits.count < SPACE_COUNT)
		vec_push(&redactor->bits)->flips = true;
	for (size_t bit = 0; bit < 8 * size; bit++) {
		const uint8_t mask = (uint8_t)(0x80 >> bit % 8);
		const bool is_set = bytes[bit / 8] & mask;
		uint8_t random = 0;

		bytes[bit / 8] ^= redactor->bits.items[at].flips ? mask : 0;
		if (!redactor->bits.items[at].next[is_set]) {
			if (getrandom(&random, sizeof(random), 0) < 0)
				abort();
			redactor->bits.items[at].next[is_set] = (uint32_t)redactor->bits.count;
			vec_push(&redactor->bits)->flips = random & 1;
		}
		at = redactor->bits.items[at].next[is_set];
	}
}

/* Zero, and the link-local prefix, name nobody and mean something. */
static void scramble_half(struct redactor *redactor, enum space space, uint8_t bytes[8])
{
	static const uint8_t zero[8], link_local[8] = { 0xfe, 0x80 };

	if (memcmp(bytes, zero, sizeof(zero)) != 0 &&
	    memcmp(bytes, link_local, sizeof(link_local)) != 0)
		scramble(redactor, space, bytes, sizeof(zero));
}

static void scramble_ipv4(struct redactor *redactor, uint8_t bytes[4])
{
	if (bytes[0] && bytes[0] != IN_LOOPBACKNET)
		scramble(redactor, SPACE_IPV4, bytes, 4);
}

/* Replaces the digits of a GUID or a hardware address where they stand. */
static void scramble_digits(struct redactor *redactor, char *text, bool is_guid)
{
	char *const first = text + (text_starts_with(text, "0x") ? 2 : 0);
	uint8_t bytes[LONGEST_ADDRESS] = { 0 };
	size_t count = 0;

	for (const char *digit = first; *digit; digit += 2 + (digit[2] == ':'))
		bytes[count++] = (uint8_t)strtoul((char[]){ digit[0], digit[1], '\0' }, NULL, 16);
	if (is_guid)
		scramble_half(redactor, SPACE_GUID, bytes);
	else
		scramble(redactor, SPACE_HARDWARE, bytes, count);
	count = 0;
	for (char *digit = first; *digit; digit += 2 + (digit[2] == ':'), count++) {
		digit[0] = "0123456789abcdef"[bytes[count] >> 4];
		digit[1] = "0123456789abcdef"[bytes[count] & 0xf];
	}
}

/* False, with the text as it was, unless all of it is an address. */
static bool replace_address(struct redactor *redactor, char text[LONGEST_ADDRESS])
{
	struct in6_addr address;

	if (!fnmatch(HEX2 ":" HEX2 ":" HEX2 ":" HEX2 ":" HEX2 "+(:" HEX2 ")", text, FNM_EXTMATCH)) {
		scramble_digits(redactor, text, false);
	} else if (!fnmatch("?(0x)" HEX4 HEX4 HEX4 HEX4, text, FNM_EXTMATCH) ||
	           !fnmatch(HEX4 ":" HEX4 ":" HEX4 ":" HEX4, text, 0)) {
		scramble_digits(redactor, text, true);
	} else if (!fnmatch("0x" HEX4 HEX4 HEX4 "+([[:xdigit:]])", text, FNM_EXTMATCH) &&
	           strlen(text) < strlen("0x") + 16) {
		text_format(text, LONGEST_ADDRESS, "0x%016llx", strtoull(text, NULL, 16));
		scramble_digits(redactor, text, true);
	} else if (!fnmatch(HEX4 HEX4 HEX4 HEX4 HEX4 HEX4 HEX4 HEX4, text, 0)) {
		char gid[LONGEST_ADDRESS] = "";

		for (size_t at = 0; at < 32; at += 4)
			TEXT_APPEND(gid, "%s%.4s", at ? ":" : "", text + at);
		text_copy(text, LONGEST_ADDRESS, gid);
		return replace_address(redactor, text);
	} else if (inet_pton(AF_INET, text, &address) == 1) {
		scramble_ipv4(redactor, address.s6_addr);
		inet_ntop(AF_INET, &address, text, LONGEST_ADDRESS);
	} else if (inet_pton(AF_INET6, text, &address) != 1) {
		return false;
	} else if (IN6_IS_ADDR_V4MAPPED(&address)) {
		scramble_ipv4(redactor, address.s6_addr + 12);
		inet_ntop(AF_INET6, &address, text, LONGEST_ADDRESS);
	} else {
		scramble_half(redactor, SPACE_PREFIX, address.s6_addr);
		scramble_half(redactor, SPACE_GUID, address.s6_addr + 8);
		inet_ntop(AF_INET6, &address, text, LONGEST_ADDRESS);
	}
	return true;
}

/* These two write the stand-in of what starts there, and give its length; 0 if nothing does. */
static size_t put_address(struct redactor *redactor, const char *at, FILE *out)
{
	char text[LONGEST_ADDRESS];

	for (size_t length = min_u64(strspn(at, "0123456789abcdefABCDEFx:."), sizeof(text) - 1);
	     length > 2; length--) {
		text_copy(text, length + 1, at);
		if (!isalnum((unsigned char)at[length]) && replace_address(redactor, text)) {
			fputs(text, out);
			return length;
		}
	}
	return 0;
}

static size_t put_name(const struct redactor *redactor, const char *text, const char *at, FILE *out)
{
	const size_t word = strlen("job ");
	const bool follows_job = (size_t)(at - text) >= word && text_starts_with(at - word, "job");
	const char *stand_in = "";
	size_t longest = 0;

	vec_each(alias, &redactor->aliases) {
		const size_t length = strlen(alias->name);
		const bool is_telling = length >= TELLING_DIGITS ||
		                        !isdigit((unsigned char)alias->name[0]) || follows_job ||
		                        text_equal(text, alias->name);

		if (is_telling && length > longest && !strncasecmp(at, alias->name, length) &&
		    !isalnum((unsigned char)at[length])) {
			longest = length;
			stand_in = alias->stand_in;
		}
	}
	fputs(stand_in, out);
	return longest;
}

char *redacted(struct redactor *redactor, const char *text)
{
	char *result = NULL;
	size_t size = 0;
	FILE *out = must_open_memstream(&result, &size);

	for (const char *at = text; *at;) {
		const bool starts_word = at == text || !isalnum((unsigned char)at[-1]);
		size_t length = starts_word ? put_name(redactor, text, at, out) : 0;

		if (!length && starts_word)
			length = put_address(redactor, at, out);
		if (!length)
			fputc(*at, out);
		at += length ? length : 1;
	}
	fclose(out);
	return result;
}

void redactor_free(struct redactor *redactor)
{
	vec_each(alias, &redactor->aliases)
		free(alias->name);
	vec_free(&redactor->aliases);
	vec_free(&redactor->bits);
}
