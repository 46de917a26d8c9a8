// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Where one port's files are. Descriptors follow a device that is renamed. */
struct port_place {
	int device;
	int port;
	int interfaces; /* class/net; -1 when the tree has none */
	uint32_t number;
	bool live;
};
