// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The tables that one codec file takes from another. */

#include "store/codec.h"

/* Read host facts into a struct from host_facts_new(). */
extern const struct codec_schema consumer_schema, host_facts_schema, port_schema, process_id_schema,
	qp_path_schema, qp_schema;
extern const struct codec_names direction_names, recorded_operation_names;
