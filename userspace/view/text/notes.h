// SPDX-License-Identifier: Apache-2.0
#pragma once

/* What every view says beside its figures, one line each: findings, losses, missing evidence. */

#include "model/report.h"
#include "view/text/page.h"

struct note {
	char text[1024];
};

enum tone severity_tone(enum severity severity);
/* "mlx5_2/1: what is wrong". */
struct note note_finding(const struct finding *finding);
/* What each member of the port's bond carried; empty without a bond. */
struct note note_bond(const struct report *report, const struct port_report *row, bool bits);
/* Empty when nothing was lost. */
struct note note_losses(const struct figure lost[LOSS_COUNT]);
/*
 * Empty when that kind is on, or when an earlier kind's note covers it. Probes in applications
 * are missed only `with_user`.
 */
struct note note_evidence(const struct snapshot *snapshot, enum evidence_kind kind, bool with_user);

/* Appends a line with its severity and id before that. */
struct line *note_add_finding(const struct finding *finding, struct page *page);
/* The findings and the losses. */
void notes_render(const struct report *report, struct page *page);
/* "gpu-07  10:30:00  over 1.00 s". */
void notes_heading(const struct report *report, struct page *page);
