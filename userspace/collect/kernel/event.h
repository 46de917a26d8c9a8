// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model/event.h"
#include "raw_event.h"

/* False for a record that is no event to a user. */
bool event_from_raw(struct event *event, const struct raw_event *raw);
