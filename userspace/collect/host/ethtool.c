// SPDX-License-Identifier: Apache-2.0
#include "collect/host/ethtool.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/os/namespaces.h"

enum {
	MOST_STATISTICS = 1 << 16,
};

#define PRIORITY(kind) offsetof(struct ethtool_reading, pauses.by_priority.kind)
#define WIRE(way)      offsetof(struct ethtool_reading, wire_bytes[way])
#define PORT(kind)     offsetof(struct ethtool_reading, pauses.by_port.kind)

/* No frame is in two rows of one driver and one scope. */
static const struct {
	const char *pattern;
	size_t offset;
} counters[] = {
	/* mlx5: en_stats.c */
	{ "tx_prio[0-7]_pause", PRIORITY(sent) },
	{ "rx_prio[0-7]_pause", PRIORITY(received) },
	{ "rx_prio[0-7]_discards", PRIORITY(discarded) },
	{ "tx_pause_ctrl_phy", PORT(sent) },
	{ "rx_pause_ctrl_phy", PORT(received) },
	{ "rx_discards_phy", PORT(discarded) },
	{ "rx_symbol_err_phy", PORT(damaged) },
	{ "tx_bytes_phy", WIRE(TX) },
	{ "rx_bytes_phy", WIRE(RX) },
	/* mlx4: en_ethtool.c */
	{ "tx_pause_prio_[0-7]", PRIORITY(sent) },
	{ "rx_pause_prio_[0-7]", PRIORITY(received) },
	{ "tx_pause", PORT(sent) },
	{ "rx_pause", PORT(received) },
	/* bnxt_en and qede */
	{ "tx_pfc_frames", PRIORITY(sent) },
	{ "rx_pfc_frames", PRIORITY(received) },
	{ "rx_discard_packets_cos[0-7]", PRIORITY(discarded) },
	{ "tx_pause_frames", PORT(sent) },
	{ "rx_pause_frames", PORT(received) },
	{ "rx_pcs_symbol_err", PORT(damaged) },
	/* ionic */
	{ "frames_tx_pripause", PRIORITY(sent) },
	{ "frames_rx_pripause", PRIORITY(received) },
	/* ice */
	{ "illegal_bytes.nic", PORT(damaged) },
	{ "tx_priority_[0-7]_xoff.nic", PRIORITY(sent) },
	{ "rx_priority_[0-7]_xoff.nic", PRIORITY(received) },
	{ "link_xoff_tx.nic", PORT(sent) },
	{ "link_xoff_rx.nic", PORT(received) },
};

static int ask(int socket, const char *netdev, void *request)
{
	struct ifreq interface = { .ifr_data = request };

	TEXT_COPY(interface.ifr_name, netdev);
	return ioctl(socket, SIOCETHTOOL, &interface) == 0 ? 0 : -errno;
}

static int count_statistics(int socket, const char *netdev, uint32_t *count)
{
	struct ethtool_sset_info *info = must_calloc(1, sizeof(*info) + sizeof(uint32_t));

	info->cmd = ETHTOOL_GSSET_INFO;
	info->sset_mask = 1U << ETH_SS_STATS;

	const int result = ask(socket, netdev, info);

	*count = info->sset_mask ? info->data[0] : 0;
	free(info);
	if (result)
		return result;
	return *count && *count <= MOST_STATISTICS ? 0 : -EOPNOTSUPP;
}

/* False for a statistic that is none of ours. */
static bool tally(struct ethtool_reading *reading, const uint8_t *raw_name, uint64_t value)
{
	char name[ETH_GSTRING_LEN + 1] = "";

	memcpy(name, raw_name, ETH_GSTRING_LEN);
	/* Nearly all of the thousands are per queue: rx17_bytes, ch17_events. */
	if (isdigit((unsigned char)name[2]))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (fnmatch(counters[i].pattern, name, 0) == 0) {
			*(uint64_t *)((char *)reading + counters[i].offset) += value;
			return true;
		}
	}
	return false;
}

static int add_interface(struct ethtool_reading *reading, int socket, const char *netdev)
{
	uint32_t count;
	int result = count_statistics(socket, netdev, &count);

	if (result)
		return result;

	/*
	 * The kernel writes as many as there are by then, whatever we ask for, and more queues
	 * mean more statistics. The pages that it leaves alone cost nothing.
	 */
	const size_t half =
		sizeof(struct ethtool_stats) * 2 + (size_t)MOST_STATISTICS * ETH_GSTRING_LEN;
	char *room =
		mmap(NULL, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (room == MAP_FAILED)
		return -ENOMEM;

	struct ethtool_gstrings *names = (void *)room;
	struct ethtool_stats *values = (void *)(room + half);
	bool found = false;

	names->cmd = ETHTOOL_GSTRINGS;
	names->string_set = ETH_SS_STATS;
	names->len = count;
	values->cmd = ETHTOOL_GSTATS;
	values->n_stats = count;
	result = ask(socket, netdev, names);
	if (!result)
		result = ask(socket, netdev, values);
	if (!result && (names->len != count || values->n_stats != count))
		result = -EAGAIN;
	for (size_t i = 0; !result && i < count; i++)
		found |= tally(reading, names->data + i * ETH_GSTRING_LEN, values->data[i]);
	munmap(room, 2 * half);
	return result || found ? result : -EOPNOTSUPP;
}

static int add_lowest(struct ethtool_reading *reading, int socket, int sys, const char *netdev,
                      unsigned int depth)
{
	char path[64];
	bool has_lower = false;
	int result = 0;

	TEXT_FORMAT(path, "class/net/%s", netdev);

	DIR *listing = depth < DEEPEST_STACKING ? directory_list(sys, path) : NULL;

	for (const char *name; !result && (name = directory_next(listing));) {
		if (!text_starts_with(name, "lower_"))
			continue;
		has_lower = true;
		result = add_lowest(reading, socket, sys, name + strlen("lower_"), depth + 1);
	}
	directory_close(listing);
	return has_lower ? result : add_interface(reading, socket, netdev);
}

int ethtool_read(struct ethtool_reading *reading, const struct sysfs_root *root, const char *netdev)
{
	int socket = namespace_socket(root->network_namespace, AF_INET, SOCK_DGRAM, 0);
	const int result = socket < 0 ? -errno : add_lowest(reading, socket, root->sys, netdev, 0);

	descriptor_close(&socket);
	return result;
}
