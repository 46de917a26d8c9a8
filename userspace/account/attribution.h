// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "account/port_account.h"

/* Shares one sample's traffic out among the port's consumers, and enters it in the port's books. */
void attribute_port(struct port_account *account, const struct fold *fold);
