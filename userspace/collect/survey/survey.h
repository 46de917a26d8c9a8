// SPDX-License-Identifier: Apache-2.0
#pragma once

/*
 * RDMA modules that were built on the node have no BTF, and OFED's are laid out unlike the
 * kernel's. The survey makes a few objects on one device, and finds each field by the value that it
 * must have.
 */

#include "probe/layout.h"

enum survey_driver {
	SURVEY_NONE,
	SURVEY_RXE,
	SURVEY_MLX5, /* shows all that the other does, and its own structures */
};

struct survey {
	enum survey_driver driver;
	struct surveyed_layout result;
};

/* Surveys if the modules need it, and a device has come that tells more than any before. */
void survey_refresh(struct survey *survey);
