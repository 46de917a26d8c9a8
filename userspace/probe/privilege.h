// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Giving up capabilities once the probes are attached, for a command that runs on unattended. */

#include <stdbool.h>
#include <sys/capability.h>

/* What the process still has to do besides reading its maps and other users' /proc files. */
struct privilege_needs {
	bool reads_maps;
	bool probes_processes; /* new processes get probes as they appear */
	bool writes_foreign_directory;
	bool signals_command;
};

/* On every thread, for good. False after saying why. */
bool privilege_drop(const struct privilege_needs *needs);
/* True once CAP_SYS_ADMIN is given up: a driver or pod that appears later needs a restart. */
bool privilege_was_dropped(void);
bool privilege_lacks(int capability);
