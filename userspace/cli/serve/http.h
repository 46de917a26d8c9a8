// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Serves one page to many scrapers, within bounds on size, time and connections. */

#include <event2/buffer.h>
#include <event2/event.h>

#include "cli/serve/options.h"

struct http_server;

/* Adds the page to `body`. */
typedef void page_source(void *context, struct evbuffer *body);

/* NULL after saying why. Requests wait until `events` runs. */
struct http_server *http_server_open(struct event_base *events, const union listen_address *address,
                                     page_source *source, void *context);
/* "127.0.0.1:9879", with the port that the kernel chose in place of 0. */
const char *http_server_address(const struct http_server *server);
/* NULL is allowed. */
void http_server_close(struct http_server *server);
