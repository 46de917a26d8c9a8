// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "collect/os/sysfs_root.h"

/*
 * In exclusive mode a device is visible only in its own network namespace. Brings `roots` up to
 * date with the other namespaces that hold devices, closing the roots that it drops. Called
 * every sample, so it limits its own rate; does nothing in shared mode or without privilege.
 */
void namespaces_refresh(sysfs_root_list *roots, uint64_t now_ns);
void namespaces_close(sysfs_root_list *roots);

/* socket(2) in a network namespace; -1 for our own. Gives -1 with errno set on failure. */
int namespace_socket(int network_namespace, int domain, int type, int protocol);
