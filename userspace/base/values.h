// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The forms that option values take. Each is false for text that is not of its form. */

#include <stdbool.h>
#include <stdint.h>

/* Seconds, or a number with ns, us, ms, s, m, h or d. */
bool parse_duration(const char *text, uint64_t *ns);
/* Bytes, or a number with k, M, G or T (decimal), and optionally B. */
bool parse_size(const char *text, uint64_t *bytes);
/* Digits with an optional fraction. */
bool parse_decimal(const char *text, double *value);
