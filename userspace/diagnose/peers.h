// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Which ports are rails, and which of those may be compared with each other. */

#include "model/finding.h"

bool port_is_virtual_function(const struct port *port);
/* A bond reports one member's rate, whatever it can carry. */
bool port_is_bond(const struct port *port);
bool port_carries_jobs(const struct port *port);
/* With --rails, the ports that it names; without, every port that can carry a job's traffic. */
bool port_is_rail(const struct port *port, const struct finding_options *options);
/* Both are rails of one network, as far as is known. A rail is its own peer, and so
 * are the planes of one port. */
bool ports_are_peers(const struct port *a, const struct port *b,
                     const struct finding_options *options);
/* `function` is a virtual one that sends through the same physical port as `other`. */
bool port_shares_link(const struct port *function, const struct port *other);
bool link_rates_differ(const struct link *a, const struct link *b);
/* Nodes have rails in eights, so unless --rails names them, a few beside those pass for storage. */
bool is_full_set(size_t rails);
/* Whether `alike` of `all` rails put the rest in the wrong: more than half, and no full set. */
bool most_rails(size_t alike, size_t all, const struct finding_options *options);
