// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <json-c/json.h>

#include "model/site.h"

/* Takes from a report its ports' counters, and the processes that have a rank or a job. */
void site_read(const json_object *report, double seconds, struct site *site);
