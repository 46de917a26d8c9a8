// SPDX-License-Identifier: GPL-2.0-only
/* As much of a subnet administrator as rdma_cm and IPoIB need: every path and group exists. */
#include <rdma/ib_pack.h>
#include <rdma/ib_sa.h>

#include "connectx.h"

#define EXACTLY(value) (IB_SA_EQ << 6 | (value))
/* 4.096 microseconds times two to this power. A connection's timeouts derive from it. */
#define PACKET_LIFE     18
#define REVERSIBLE      0x80
#define IPOIB_QKEY      0xb1b
#define FIRST_GROUP_LID 0xc000

struct path_record {
	__be64 service_id;
	union ib_gid destination, source;
	__be16 destination_lid, source_lid;
	__be32 flow;
	u8 traffic_class, paths;
	__be16 pkey, service_level;
	u8 mtu, rate, life;
} __packed;

struct member_record {
	union ib_gid group, port;
	__be32 qkey;
	__be16 lid;
	u8 mtu, traffic_class;
	__be16 pkey;
	u8 rate, life;
} __packed;

/* A port's GID ends in its LID. */
static void answer_path(struct path_record *path)
{
	path->destination_lid = cpu_to_be16(path->destination.raw[15]);
	path->source_lid = cpu_to_be16(path->source.raw[15]);
	path->paths = REVERSIBLE;
	path->pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	path->mtu = EXACTLY(IB_MTU_4096);
	path->rate = EXACTLY(IB_RATE_100_GBPS);
	path->life = EXACTLY(PACKET_LIFE);
}

static void answer_join(struct member_record *member)
{
	member->qkey = cpu_to_be32(IPOIB_QKEY);
	member->lid = cpu_to_be16(FIRST_GROUP_LID);
	member->pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	member->mtu = EXACTLY(IB_MTU_2048);
	member->rate = EXACTLY(IB_RATE_10_GBPS);
	member->life = EXACTLY(PACKET_LIFE);
}

static void answer(struct ib_sa_mad *mad)
{
	const bool leaves = mad->mad_hdr.method == IB_SA_METHOD_DELETE;

	mad->mad_hdr.method = leaves ? IB_SA_METHOD_DELETE_RESP : IB_MGMT_METHOD_GET_RESP;
	switch (be16_to_cpu(mad->mad_hdr.attr_id)) {
	case IB_SA_ATTR_CLASS_PORTINFO:
		break;
	case IB_SA_ATTR_PATH_REC:
		answer_path((void *)mad->data);
		break;
	case IB_SA_ATTR_MC_MEMBER_REC:
		answer_join((void *)mad->data);
		break;
	default:
		mad->mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	}
}

void cx_administer(struct cx_adapter *adapter, const struct cx_list *query)
{
	static struct cx_list message, buffers;
	static struct ib_sa_mad mad;
	struct cx_qp *gsi = adapter->gsi;
	struct mlx5_cqe64 entry;

	cx_list_of(&message, &mad, sizeof(mad));
	if (!cx_is_active(adapter) || adapter->blackhole || !gsi || !cx_has_receive(gsi) ||
	    cx_copy(&message, CX_LOCAL_WRITE, 0, query, CX_LOCAL_READ) ||
	    mad.mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_ADM)
		return;
	answer(&mad);
	entry = cx_new_completion(gsi, cx_take_receive(gsi, &buffers), 0, 0);
	entry.slid = cpu_to_be16(CX_SM_LID);
	entry.flags_rqpn = cpu_to_be32(1);
	cx_copy(&buffers, CX_LOCAL_WRITE, IB_GRH_BYTES, &message, CX_LOCAL_READ);
	cx_count_packets(NULL, adapter, 1, IB_DETH_BYTES + sizeof(mad));
	cx_complete_receive(gsi, &entry, MLX5_CQE_RESP_SEND, IB_GRH_BYTES + sizeof(mad));
}
