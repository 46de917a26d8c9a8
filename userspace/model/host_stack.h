// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The parts of the RDMA software stack, and how to word one that is missing. */

#include "model/drivers.h"
#include "model/host.h"

enum {
	VENDOR_MELLANOX = 0x15b3
};

struct explanation {
	char cause[256];
	char remedy[320];
};

struct explanation explain_missing_device(const struct pci_function *adapter);
/* What keeps an application from opening a device; the cause is empty when nothing does. */
struct explanation explain_user_stack(const struct user_stack *stack);
