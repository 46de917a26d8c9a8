// SPDX-License-Identifier: Apache-2.0
#include "collect/host/tcp.h"

#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/numbers.h"
#include "base/text.h"
#include "collect/os/namespaces.h"

enum {
	STATE_ESTABLISHED = 1,
	REPLY_SIZE = 32768,
	LARGEST_INTERFACE_LIST = 1 << 20,
	COLUMNS_BEFORE_SENT_BYTES = 8,
};

static bool stays_on_this_host(const struct inet_diag_msg *socket)
{
	const uint32_t *peer = socket->id.idiag_dst;
	const bool mapped = !peer[0] && !peer[1] && peer[2] == htonl(0xffff);

	if (memcmp(socket->id.idiag_src, peer, sizeof(socket->id.idiag_dst)) == 0)
		return true;
	if (socket->idiag_family == AF_INET)
		return ntohl(peer[0]) >> 24 == IN_LOOPBACKNET;
	return mapped && ntohl(peer[3]) >> 24 == IN_LOOPBACKNET;
}

/* libnl's headers clash with <linux/tcp.h>, which alone has the byte counts. */
static void add_socket(struct tcp_table *table, struct nlmsghdr *message)
{
	struct inet_diag_msg *socket = NLMSG_DATA(message);
	int length = (int)message->nlmsg_len - (int)NLMSG_LENGTH(sizeof(*socket));
	struct tcp_info info = { 0 };

	if (length < 0 || stays_on_this_host(socket))
		return;
	for (struct rtattr *attribute = (struct rtattr *)(socket + 1); RTA_OK(attribute, length);
	     attribute = RTA_NEXT(attribute, length)) {
		if (attribute->rta_type == INET_DIAG_INFO)
			memcpy(&info, RTA_DATA(attribute),
			       min_u64(RTA_PAYLOAD(attribute), sizeof(info)));
	}
	*vec_push(&table->sockets) =
		(struct socket_bytes){ socket->idiag_inode, info.tcpi_bytes_acked };
}

static bool read_replies(struct tcp_table *table, int socket, struct nlmsghdr *buffer)
{
	for (ssize_t length; (length = recv(socket, buffer, REPLY_SIZE, 0)) > 0;) {
		for (struct nlmsghdr *message = buffer; NLMSG_OK(message, length);
		     message = NLMSG_NEXT(message, length)) {
			/* The last message holds the dump's error, such as a missing tcp_diag. */
			if (message->nlmsg_type == NLMSG_DONE)
				return message->nlmsg_len < NLMSG_LENGTH(sizeof(int)) ||
				       *(const int *)NLMSG_DATA(message) == 0;
			if (message->nlmsg_type == NLMSG_ERROR)
				return false;
			add_socket(table, message);
		}
	}
	return false;
}

static bool dump_family(struct tcp_table *table, int socket, uint8_t family)
{
	const struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = {
		.header = { .nlmsg_len = sizeof(request),
		            .nlmsg_type = SOCK_DIAG_BY_FAMILY,
		            .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
		.body = { .sdiag_family = family,
		          .sdiag_protocol = IPPROTO_TCP,
		          .idiag_ext = 1 << (INET_DIAG_INFO - 1),
		          .idiag_states = 1 << STATE_ESTABLISHED },
	};
	struct nlmsghdr *buffer = must_calloc(1, REPLY_SIZE);
	const bool done = send(socket, &request, sizeof(request), 0) == sizeof(request) &&
	                  read_replies(table, socket, buffer);

	free(buffer);
	return done;
}

DEFINE_ORDER(by_inode, struct socket_bytes, compare_u64(a->inode, b->inode))

static void read_table(struct tcp_table *table, const char *path)
{
	struct stat own;
	const bool is_own =
		stat("/proc/self/ns/net", &own) == 0 && own.st_ino == table->namespace_inode;
	int network = is_own ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	int socket = is_own || network >= 0
	                     ? namespace_socket(network, AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG)
	                     : -1;

	table->known = socket >= 0 && dump_family(table, socket, AF_INET);
	if (table->known)
		dump_family(table, socket, AF_INET6);
	vec_sort(&table->sockets, by_inode);
	descriptor_close(&socket);
	descriptor_close(&network);
}

const struct tcp_table *tcp_table_of(tcp_tables *tables, uint32_t pid)
{
	static const struct tcp_table unknown;
	struct stat status;
	char path[48];

	TEXT_FORMAT(path, "/proc/%u/ns/net", pid);
	if (stat(path, &status) != 0)
		return &unknown;
	vec_each(table, tables) {
		if (table->namespace_inode == status.st_ino)
			return table;
	}

	struct tcp_table *added = vec_push(tables);

	added->namespace_inode = status.st_ino;
	read_table(added, path);
	return added;
}

uint64_t tcp_table_sent(const struct tcp_table *table, uint64_t inode)
{
	const struct socket_bytes key = { .inode = inode };
	const struct socket_bytes *found = vec_search(&table->sockets, &key, by_inode);

	return found ? found->sent : 0;
}

void tcp_tables_free(tcp_tables *tables)
{
	vec_each(table, tables)
		vec_free(&table->sockets);
	vec_free(tables);
}

interface_list interfaces_of(uint32_t pid)
{
	interface_list interfaces = { 0 };
	char path[48];

	TEXT_FORMAT(path, "/proc/%u/net/dev", pid);

	char *text = file_read_all(AT_FDCWD, path, LARGEST_INTERFACE_LIST, NULL);
	char *rest = text;

	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, ":");
		uint64_t value = 0;

		name += strspn(name, " ");
		if (!line || text_equal(name, "lo"))
			continue;
		for (size_t column = 0; column <= COLUMNS_BEFORE_SENT_BYTES; column++)
			value = strtoull(line, &line, 10);

		struct interface_bytes *interface = vec_push(&interfaces);

		TEXT_COPY(interface->name, name);
		interface->sent = value;
	}
	free(text);
	return interfaces;
}
