// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The members of a report's objects. One of another type than expected counts as absent. */

#include <json-c/json.h>

#include "model/figure.h"

json_object *member(const json_object *object, const char *key, json_type type);
const char *text_of(const json_object *object, const char *key);
/* Negative when there is none. */
double number_of(const json_object *object, const char *key);
struct figure figure_from(const json_object *object, const char *key);
size_t length_of(const json_object *list);
