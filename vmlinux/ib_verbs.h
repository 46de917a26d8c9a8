// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* Part of vmlinux.h. A field that is an enum in the kernel must be one here, of the same name. */

enum rdma_driver_id {
	RDMA_DRIVER_UNKNOWN
};
enum ib_qp_type {
	IB_QPT_SMI
};
enum ib_qp_state {
	IB_QPS_RESET
};
enum ib_sig_type {
	IB_SIGNAL_ALL_WR
};
enum ib_mtu {
	IB_MTU_256 = 1
};
enum ib_gid_type {
	IB_GID_TYPE_IB
};
enum rdma_ah_attr_type {
	RDMA_AH_ATTR_TYPE_UNDEFINED
};
enum ib_event_type {
	IB_EVENT_CQ_ERR
};
enum ib_wr_opcode {
	IB_WR_RDMA_WRITE
};
enum ib_wc_status {
	IB_WC_SUCCESS
};
enum ib_wc_opcode {
	IB_WC_SEND
};

struct ib_device_ops {
	enum rdma_driver_id driver_id;
};

struct ib_device {
	struct ib_device_ops ops;
	__u32 index;
};

struct rdma_restrack_entry {
	struct task_struct *task;
	const char *kern_name;
};

struct ib_ucontext {
	struct ib_device *device;
	struct ib_uverbs_file *ufile;
	struct rdma_restrack_entry res;
};

struct ib_uobject {
	__u64 user_handle;
	void *object;
	struct list_head list;
	const struct uverbs_api_object *uapi_object;
};

/* It starts with its struct ib_uobject. */
struct ib_uqp_object;
struct ib_srq;
struct ib_sge;

struct ib_pd {
	struct ib_device *device;
	struct rdma_restrack_entry res;
};

struct ib_cq {
	struct ib_device *device;
	int cqe;
};

union ib_gid {
	__u8 raw[16];
};

struct ib_gid_attr {
	struct ib_device *device;
	union ib_gid gid;
	enum ib_gid_type gid_type;
};

struct ib_qp {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *send_cq;
	struct ib_srq *srq;
	struct ib_uqp_object *uobject;
	const struct ib_gid_attr *av_sgid_attr;
	__u32 qp_num;
	enum ib_qp_type qp_type;
	__u32 port;
	struct rdma_restrack_entry res;
};

struct ib_qp_cap {
	__u32 max_send_wr;
};

struct ib_qp_init_attr {
	struct ib_qp_cap cap;
	enum ib_sig_type sq_sig_type;
};

struct ib_global_route {
	union ib_gid dgid;
	__u8 sgid_index;
};

struct ib_ah_attr {
	__u16 dlid;
};

struct rdma_ah_attr {
	struct ib_global_route grh;
	__u32 port_num;
	__u8 ah_flags;
	enum rdma_ah_attr_type type;
	struct ib_ah_attr ib;
};

struct ib_qp_attr {
	enum ib_qp_state qp_state;
	enum ib_mtu path_mtu;
	__u32 rq_psn;
	__u32 sq_psn;
	__u32 dest_qp_num;
	struct rdma_ah_attr ah_attr;
};

struct ib_event {
	struct ib_device *device;
	union {
		struct ib_qp *qp;
		__u32 port_num;
	} element;
	enum ib_event_type event;
};

struct ib_send_wr {
	struct ib_send_wr *next;
	__u64 wr_id;
	struct ib_sge *sg_list;
	int num_sge;
	enum ib_wr_opcode opcode;
	int send_flags;
};

struct ib_recv_wr {
	struct ib_recv_wr *next;
	__u64 wr_id;
	struct ib_sge *sg_list;
	int num_sge;
};

struct ib_wc {
	__u64 wr_id;
	enum ib_wc_status status;
	enum ib_wc_opcode opcode;
	__u32 vendor_err;
	__u32 byte_len;
	struct ib_qp *qp;
};
