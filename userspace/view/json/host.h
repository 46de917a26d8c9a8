// SPDX-License-Identifier: Apache-2.0
#pragma once

/* The host's part of the JSON report. Each function adds members to an object that is open. */

#include "view/json/parts.h"

/* "pci". `port` is any port of the adapter. */
void host_json_adapter(struct json_writer *json, const struct report *report,
                       const struct port *port);
/* "interface_mtu", "ipoib_mode", "pkeys", "bond_members", "gids" and "gid_layout". */
void host_json_port(struct json_writer *json, const struct report *report,
                    const struct port_report *row);
/* "host". */
void host_json_report(struct json_writer *json, const struct report *report);
