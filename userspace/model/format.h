// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * Figures as short ASCII text, in decimal units and to three digits. An unknown one is "-".
 * Use the result in place: printf("%s", format_bytes(n).text).
 */

#include <stdint.h>

#include "model/figure.h"

struct label {
	char text[96];
};

#define UNKNOWN_TEXT "-"

struct label label_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "14.1 GB"; a negative size keeps its sign. */
struct label format_bytes(double bytes);
/* "14.1 GB/s", or "113 Gb/s" with `bits`. */
struct label format_rate(double bytes_per_second, bool bits);
/* "14.1G": a rate or a size without its unit, for a narrow column. */
struct label format_short(double value);
/* "999", "1.20k", "3.40M". */
struct label format_count(double count);
/* "6,553,600". */
struct label format_exact(uint64_t count);
/* "850 ns", "20.1 ms", "3m05s", "2h07m". */
struct label format_duration(uint64_t ns);
/* 0.253 is "25%"; only nothing is "0%" and only all is "100%". */
struct label format_percent(double share);
/* "2026-01-15T10:30:00.000Z". */
struct label format_timestamp(uint64_t wall_ns);
/* "10:30:00" in local time; with `milliseconds`, "10:30:00.000". */
struct label format_clock(uint64_t wall_ns, bool milliseconds);
/* "mlx5_0/1"; just the device for port 0. The name is outside text, and is not made safe here. */
struct label format_port(const char *device, uint32_t port);

struct label format_bytes_figure(struct figure bytes);
struct label format_rate_figure(struct figure bytes_per_second, bool bits);
struct label format_count_figure(struct figure count);
struct label format_duration_figure(struct figure ns);
/* In full, as for a LID or a QP number. */
struct label format_number_figure(struct figure number);
