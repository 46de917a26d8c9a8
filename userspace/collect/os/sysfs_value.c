// SPDX-License-Identifier: Apache-2.0
#include "collect/os/sysfs_value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

struct counter_reading parse_counter(const char *text)
{
	struct counter_reading reading = { .taken = true, .status = COUNTER_OK };

	text += strspn(text, " \t");
	if (!text_to_u64(text, &reading.value))
		reading.status =
			text_starts_with(text, "N/A") ? COUNTER_NO_PMA : COUNTER_UNREADABLE;
	return reading;
}

const char *after_code(const char *text)
{
	const char *rest = text + strspn(text, "0123456789");

	return *rest == ':' ? rest + 1 + strspn(rest + 1, " ") : text;
}

enum port_state parse_port_state(const char *text)
{
	static const struct {
		const char *name;
		enum port_state state;
	} states[] = {
		{ "DOWN", PORT_DOWN },     { "INIT", PORT_INIT },           { "ARMED", PORT_ARMED },
		{ "ACTIVE", PORT_ACTIVE }, { "ACTIVE_DEFER", PORT_ACTIVE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		if (strcasecmp(after_code(text), states[i].name) == 0)
			return states[i].state;
	}
	return PORT_UNKNOWN;
}

enum link_layer parse_link_layer(const char *text)
{
	if (strcasecmp(text, "InfiniBand") == 0)
		return LINK_INFINIBAND;
	return strcasecmp(text, "Ethernet") == 0 ? LINK_ETHERNET : LINK_UNKNOWN;
}

/* Takes up to six digits, which is more than any rate or width has. */
static uint64_t take_digits(const char **text)
{
	uint64_t value = 0;

	for (int taken = 0; taken < 6 && isdigit((unsigned char)**text); taken++)
		value = value * 10 + (uint64_t)(*(*text)++ - '0');
	return value;
}

static void parse_width_and_speed(const char *text, struct link *link)
{
	const uint64_t lanes = take_digits(&text);

	if (!lanes || *text++ != 'X')
		return;
	link->lanes = figure_of(lanes);
	text += strspn(text, " ");
	TEXT_FORMAT(link->speed, "%.*s", (int)strcspn(text, ")"), text);
}

void parse_rate(const char *text, struct link *link)
{
	static const char unit[] = " Gb/sec";
	const uint64_t bytes_per_tenth_gigabit = 12500000;
	const char *rest = text;
	uint64_t tenths = take_digits(&rest) * 10;

	link->rate[0] = link->speed[0] = '\0';
	link->lanes = link->bytes_per_second = FIGURE_UNKNOWN;
	if (rest[0] == '.' && isdigit((unsigned char)rest[1])) {
		tenths += (uint64_t)(rest[1] - '0');
		rest += 2;
	}
	if (!tenths || !text_starts_with(rest, unit))
		return;
	rest += strlen(unit);
	TEXT_FORMAT(link->rate, "%.*s", (int)(rest - text), text);
	link->bytes_per_second = figure_of(tenths * bytes_per_tenth_gigabit);
	if (text_starts_with(rest, " ("))
		parse_width_and_speed(rest + 2, link);
}

struct figure parse_hex(const char *text)
{
	char *end = NULL;

	if (!isxdigit((unsigned char)text[0]) || strlen(text) > strlen("0xffffffff"))
		return FIGURE_UNKNOWN;

	const uint64_t value = strtoull(text, &end, 16);

	return *end ? FIGURE_UNKNOWN : figure_of(value);
}

void parse_guid(const char *text, char *guid, size_t size)
{
	char digits[17] = "";
	size_t count = 0;

	for (; count < 16 && (*text == ':' || isxdigit((unsigned char)*text)); text++) {
		if (*text != ':')
			digits[count++] = *text;
	}
	guid[0] = '\0';
	if (count == 16)
		text_format(guid, size, "0x%s", digits);
}

struct figure roce_mtu(uint64_t interface_mtu)
{
	/* What the kernel's iboe_get_mtu() sets aside: GRH, UDP, BTH, extensions and ICRC. */
	const uint64_t headers = 40 + 8 + 12 + 4 + 28 + 4;

	for (uint64_t mtu = LARGEST_MTU; mtu >= 256; mtu /= 2) {
		if (interface_mtu >= mtu + headers)
			return figure_of(mtu);
	}
	return FIGURE_UNKNOWN;
}
