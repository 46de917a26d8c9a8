// SPDX-License-Identifier: Apache-2.0
#include "cli/serve/http.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/vec.h"

enum {
	MAX_CONNECTIONS = 128,
	MAX_REQUEST_BYTES = 8192,
};

/* From accepting a connection to the end of its one response. */
#define CONNECTION_LIFE_NS (10 * NS_PER_SECOND)

/*
 * libevent 2.1 neither limits connections nor times a whole request, and a client that drips
 * bytes never trips its idle timeout. So we hold a reference to each connection's stream.
 */
struct connection {
	struct bufferevent *stream;
	uint64_t accepted_ns;
};

struct http_server {
	struct evhttp *http;
	struct evconnlistener *listener;
	struct event *sweeper;
	VEC(struct connection) connections; /* oldest first */
	page_source *source;
	void *context;
	char address[INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

/* libevent clears the callbacks of a stream that it is done with. */
static bool is_open(const struct connection *connection)
{
	bufferevent_event_cb on_event = NULL;

	bufferevent_getcb(connection->stream, NULL, NULL, &on_event, NULL);
	return on_event != NULL;
}

/* Forgets closed connections, and ends those that are overdue or among the oldest `surplus`. */
static void sweep(struct http_server *server, size_t surplus)
{
	const uint64_t now_ns = monotonic_ns();
	size_t kept = 0;

	vec_each(connection, &server->connections) {
		const bool overdue = now_ns - connection->accepted_ns > CONNECTION_LIFE_NS;

		if (is_open(connection)) {
			if (!overdue && !surplus) {
				server->connections.items[kept++] = *connection;
				continue;
			}
			surplus -= surplus > 0;
			bufferevent_trigger_event(connection->stream,
			                          BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
		}
		bufferevent_decref(connection->stream);
	}
	server->connections.count = kept;
}

static void on_tick(evutil_socket_t unused, short what, void *context)
{
	struct http_server *server = context;

	(void)unused;
	(void)what;
	sweep(server, 0);
	evconnlistener_enable(server->listener);
}

/* The oldest makes room, so that stalled clients cannot lock a scraper out. */
static struct bufferevent *on_accept(struct event_base *events, void *context)
{
	struct http_server *server = context;
	struct bufferevent *stream = bufferevent_socket_new(events, -1, 0);

	if (!stream)
		return NULL;
	sweep(server, 0);
	if (server->connections.count >= MAX_CONNECTIONS)
		sweep(server, 1);
	/* libevent goes on reading while it answers, and would keep all of it. */
	bufferevent_setwatermark(stream, EV_READ, 0, 2 * MAX_REQUEST_BYTES);
	bufferevent_incref(stream);
	*vec_push(&server->connections) = (struct connection){ stream, monotonic_ns() };
	return stream;
}

/* Out of descriptors, the socket stays readable: rest until the next tick rather than spin. */
static void on_accept_error(struct evconnlistener *listener, void *http)
{
	(void)http;
	log_detail("cannot accept a connection: %s", strerror(errno));
	evconnlistener_disable(listener);
}

/* libevent would take the end of a client's input for its departure, and drop the answer. */
static void reply(struct evhttp_request *request, int code)
{
	struct bufferevent *stream =
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));

	evhttp_send_reply(request, code, NULL, NULL);
	bufferevent_disable(stream, EV_READ);
}

static void on_request(struct evhttp_request *request, void *context)
{
	const struct http_server *server = context;
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
	const enum evhttp_cmd_type method = evhttp_request_get_command(request);
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	const bool wants_page = path && text_equal(path, "/metrics");
	const bool found = wants_page || (path && text_equal(path, "/"));

	evhttp_add_header(headers, "Connection", "close");
	evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
	if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_HEAD) {
		evhttp_add_header(headers, "Allow", "GET, HEAD");
		reply(request, HTTP_BADMETHOD);
		return;
	}
	if (method == EVHTTP_REQ_GET && wants_page)
		server->source(server->context, body);
	else if (method == EVHTTP_REQ_GET)
		evbuffer_add_printf(body, "ibtrace serves its metrics at /metrics\n");
	reply(request, found ? HTTP_OK : HTTP_NOTFOUND);
}

static void name_address(struct http_server *server, const union listen_address *address)
{
	char host[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET6)
		TEXT_FORMAT(server->address, "[%s]:%u",
		            inet_ntop(AF_INET6, &address->ipv6.sin6_addr, host, sizeof(host)),
		            ntohs(address->ipv6.sin6_port));
	else
		TEXT_FORMAT(server->address, "%s:%u",
		            inet_ntop(AF_INET, &address->ipv4.sin_addr, host, sizeof(host)),
		            ntohs(address->ipv4.sin_port));
}

static bool start_listening(struct http_server *server, struct event_base *events,
                            const union listen_address *wanted)
{
	union listen_address bound = *wanted;
	socklen_t size =
		wanted->any.sa_family == AF_INET6 ? sizeof(bound.ipv6) : sizeof(bound.ipv4);

	server->listener = evconnlistener_new_bind(events, NULL, NULL,
	                                           LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC |
	                                                   LEV_OPT_REUSEABLE,
	                                           MAX_CONNECTIONS, &wanted->any, (int)size);
	if (!server->listener || !evhttp_bind_listener(server->http, server->listener))
		return false;
	evconnlistener_set_error_cb(server->listener, on_accept_error);
	getsockname(evconnlistener_get_fd(server->listener), &bound.any, &size);
	name_address(server, &bound);
	return true;
}

struct http_server *http_server_open(struct event_base *events, const union listen_address *address,
                                     page_source *source, void *context)
{
	struct http_server *server = must_calloc(1, sizeof(*server));

	server->source = source;
	server->context = context;
	server->http = evhttp_new(events);
	server->sweeper = event_new(events, -1, EV_PERSIST, on_tick, server);
	name_address(server, address);
	if (!server->http || !server->sweeper || !start_listening(server, events, address)) {
		log_line("cannot listen on %s: %s", server->address, strerror(errno));
		http_server_close(server);
		return NULL;
	}
	evhttp_set_max_headers_size(server->http, MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(server->http, 0);
	evhttp_set_bevcb(server->http, on_accept, server);
	evhttp_set_gencb(server->http, on_request, server);
	event_add(server->sweeper, &(struct timeval){ .tv_sec = 1 });
	return server;
}

const char *http_server_address(const struct http_server *server)
{
	return server->address;
}

void http_server_close(struct http_server *server)
{
	if (!server)
		return;
	sweep(server, server->connections.count);
	vec_free(&server->connections);
	if (server->sweeper)
		event_free(server->sweeper);
	if (server->http)
		evhttp_free(server->http);
	free(server);
}
