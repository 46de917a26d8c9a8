// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What the files of an RDMA port hold. No I/O. */

#include <stddef.h>

#include "model/port.h"

/* Status and raw value; whether it is saturated depends on a width that the text does not give. */
struct counter_reading parse_counter(const char *text);
/* "4: ACTIVE" */
enum port_state parse_port_state(const char *text);
/* What follows "5: " in "5: LinkUp". */
const char *after_code(const char *text);
enum link_layer parse_link_layer(const char *text);
/* "400 Gb/sec (4X NDR)". Anything else, and a rate of 0, leave those four fields unknown. */
void parse_rate(const char *text, struct link *link);
/* "0x1a" */
struct figure parse_hex(const char *text);
/* "0002:c903:0001:0a3e", or such groups at the start of `text`, becomes "0x0002c90300010a3e". */
void parse_guid(const char *text, char *guid, size_t size);
/* The largest RDMA MTU that fits an Ethernet interface's. */
struct figure roce_mtu(uint64_t interface_mtu);
