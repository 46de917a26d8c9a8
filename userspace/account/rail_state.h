// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "account/port_account.h"

/* Adds a settled QP to its rail's present state: its QPs, its progress, and what covers it. */
void rail_note_qp(struct port_account *port, const struct qp_account *qp, const struct fold *fold);
