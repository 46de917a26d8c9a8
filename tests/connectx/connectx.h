/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An emulated ConnectX-7 for the lab's guest, on which the unmodified mlx5 drivers and libraries
 * run. One thread does everything, under cx_lock. It checks neither protection domains nor a key's
 * low byte, so a DEVX program can reach any memory: load it only in a guest.
 */
#ifndef CONNECTX_H
#define CONNECTX_H

#undef pr_fmt
#define pr_fmt(format) "connectx: " format

#include <linux/mlx5/cq.h>
#include <linux/mlx5/device.h>
#include <linux/mlx5/driver.h>
#include <linux/mlx5/qp.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/xarray.h>

#define CX_MAX_ADAPTERS 8
#define CX_VECTORS      16
#define CX_OPCODES      0x1000
#define CX_COUNTER_SETS 256
#define CX_WIDTH_4X     BIT(2)
#define CX_SM_LID       100
#define CX_MAX_WQE      1024
#define CX_MAX_SEGMENTS (CX_MAX_WQE / 16)

/* The BAR: the initialisation segment, the MSI-X table, and doorbell pages that nothing reads. */
#define CX_BAR_SIZE     SZ_4M
#define CX_MSIX_TABLE   0x4000
#define CX_MSIX_PENDING 0x5000
#define CX_FIRST_UAR    8

/* A field that some kernel's mlx5_ifc.h leaves reserved, by its offset in bits. */
#define CX_WORD_AT(layout, bit) be32_to_cpup((const __be32 *)(layout) + (bit) / 32)

/* Host memory, as a list of equal pages. Every queue starts with one. */
struct cx_buffer {
	u64 *pages;
	u32 count, shift;
	u64 offset;
};

struct cx_eq {
	struct cx_buffer buffer;
	u64 events;
	u32 log_size, vector, produced;
};

struct cx_cq {
	struct cx_buffer buffer;
	__be32 *doorbell;
	u32 log_size, entry_size, eqn, produced;
	u32 served_arm;
};

struct cx_srq {
	struct cx_buffer buffer;
	__be32 *doorbell;
	u32 log_size, log_stride;
	u16 consumed, head;
	bool cyclic;
};

struct cx_work {
	u64 count, bytes;
};

/* What was executed: the truth that a tracer's figures are held against. */
struct cx_totals {
	struct cx_work write, send, read, atomic, recv;
	u64 registrations, signalled, failed, flushed;
};

struct cx_qp {
	struct cx_buffer buffer;
	struct cx_adapter *adapter;
	u32 context[MLX5_ST_SZ_DW(qpc)];
	__be32 *doorbell;
	u32 number, sq_offset;
	u16 sq_consumed, sq_seen, rq_consumed;
	u32 messages_sent, messages_received;
	bool devx;
	struct cx_totals totals;
	struct list_head backlog; /* linked while the send queue holds work */

	/* The oldest entry of the send queue */
	struct cx_progress {
		u32 packets, timeouts;
		u64 sent_at; /* when the last of those packets will have left the port */
		u64 waiting_since;
	} head;
	u64 rung_at[]; /* for each block of the send queue, when its doorbell was read */
};

#define QPC(qp, field)            MLX5_GET(qpc, (qp)->context, field)
#define QPC_SET(qp, field, value) MLX5_SET(qpc, (qp)->context, field, value)
#define CX_COUNT(qp, field, amount)                                                                \
	((qp)->totals.field += (amount), (qp)->adapter->totals.field += (amount))
#define CX_COUNT_WORK(qp, kind, length)                                                            \
	(CX_COUNT(qp, kind.count, 1), CX_COUNT(qp, kind.bytes, length))
/* Adds to one of hw_counters/. */
#define CX_RAISE(qp, field, amount)                                                                \
	do {                                                                                       \
		u32 *set_ = (qp)->adapter->counter_sets[QPC(qp, counter_set_id)];                  \
		MLX5_SET(query_q_counter_out, set_, field,                                         \
		         MLX5_GET(query_q_counter_out, set_, field) + (amount));                   \
	} while (0)

enum cx_kind {
	CX_UAR,
	CX_PD,
	CX_COUNTERS,
	CX_UCTX,
	CX_UMEM,
	CX_MKEY,
	CX_EQ,
	CX_CQ,
	CX_SRQ,
	CX_QP,
	CX_KINDS
};

struct cx_adapter {
	u32 index;
	u8 config[256];
	phys_addr_t bar_address;
	struct mlx5_init_seg *bar;
	struct xarray objects[CX_KINDS];
	u32 next_number[CX_KINDS];
	struct cx_qp *gsi;

	u8 description[64];
	bool link_up, blackhole, freeze;
	u16 sm_lid;
	u16 speed, width; /* one bit each, as the register PTYS has them */
	u16 symbol_errors, receive_errors;
	u32 link_downed;
	u32 refused_qpn; /* QUERY_QP fails for this one */
	u64 rate, delay_us, link_free_at;
	struct cx_work tx, rx; /* packets and octets on the wire */
	u32 counter_sets[CX_COUNTER_SETS][MLX5_ST_SZ_DW(query_q_counter_out)];
	struct cx_totals totals;
	u32 commands[CX_OPCODES];
};

struct cx_command {
	struct cx_adapter *adapter;
	void *in, *out;
	u32 in_length, out_length;
	u16 opcode;
	enum cx_kind kind;
};

/* Returns a MLX5_CMD_STAT_ value. */
typedef u8 cx_handler(struct cx_command *command);

/* A scatter list. A segment is either behind a memory key, or inline in a WQE. */
struct cx_list {
	struct cx_adapter *adapter;
	u32 count, length;
	struct cx_segment {
		u32 key, length;
		u64 address;
		void *inline_data;
	} segments[CX_MAX_SEGMENTS];
};

enum cx_access {
	CX_LOCAL_READ,
	CX_LOCAL_WRITE,
	CX_REMOTE_READ,
	CX_REMOTE_WRITE,
	CX_REMOTE_ATOMIC
};
enum cx_fault {
	CX_COPIED,
	CX_BAD_SOURCE,
	CX_BAD_TARGET
};

/* A send queue's entry, and where it leads. */
struct cx_request {
	struct cx_qp *qp, *peer;
	union {
		struct mlx5_wqe_ctrl_seg control;
		u8 wqe[CX_MAX_WQE];
	};
	u32 size;
	u8 opcode;
	struct cx_list local, remote;
	struct mlx5_wqe_atomic_seg *atomic;
	u16 lid;
	u32 qpn;
};

/* What a turn of a request comes to, unless it is the syndrome of an error completion. */
enum {
	CX_DONE = 0,
	CX_LATER = -1,
	CX_MORE = -2
};

/* main.c */
extern struct mutex cx_lock;
extern struct cx_adapter *cx_adapters[CX_MAX_ADAPTERS];
extern unsigned int cx_adapter_count;

/* pci.c */
int cx_pci_add(phys_addr_t base);
void cx_pci_remove(void);
void cx_interrupt(struct cx_adapter *adapter, u32 vector);

/* commands.c */
void cx_firmware_start(struct cx_adapter *adapter);
void cx_firmware_stop(struct cx_adapter *adapter);
bool cx_firmware_run(struct cx_adapter *adapter);
void cx_show_commands(struct seq_file *file, struct cx_adapter *adapter);
u8 cx_add_object(struct cx_command *command, void *object);
void *cx_named_object(struct cx_command *command);
cx_handler cx_destroy_object;

static inline void *cx_find(struct cx_adapter *adapter, enum cx_kind kind, u32 number)
{
	return xa_load(&adapter->objects[kind], number);
}

/* capabilities.c */
cx_handler cx_query_capabilities, cx_query_issi, cx_query_adapter;

/* port.c */
cx_handler cx_access_register, cx_query_port, cx_query_gid, cx_query_pkey, cx_query_port_counters,
	cx_query_counter_set, cx_mad;
void cx_port_event(struct cx_adapter *adapter, u8 subtype);
void cx_set_port(struct cx_adapter *adapter, bool link_up, u16 sm_lid);
bool cx_is_active(const struct cx_adapter *adapter);
struct cx_adapter *cx_route(struct cx_adapter *from, u16 lid);

static inline u16 cx_lid(const struct cx_adapter *adapter)
{
	return adapter->index + 1;
}

/* memory.c */
void *cx_host_memory(u64 address);
void *cx_buffer_at(const struct cx_buffer *buffer, u64 offset);
void *cx_new_with_pages(struct cx_command *command, size_t size, const void *list, u32 log_page,
                        u32 page_offset);
void *cx_new_with_umem(struct cx_command *command, size_t size, u32 number, u64 offset);
__be32 *cx_doorbell(struct cx_adapter *adapter, bool in_umem, u32 number, u64 address);
cx_handler cx_create_umem, cx_create_mkey, cx_query_mkey;
void *cx_translate(struct cx_adapter *adapter, u32 key, u64 address, enum cx_access access,
                   u32 *length);
enum cx_fault cx_copy(const struct cx_list *to, enum cx_access writing, u32 skip,
                      const struct cx_list *from, enum cx_access reading);
bool cx_update_mkey(struct cx_adapter *adapter, void *wqe, u32 size);
void cx_invalidate_mkey(struct cx_adapter *adapter, u32 key);

/* events.c */
cx_handler cx_create_eq, cx_create_cq;
struct cx_eq *cx_eq_for(struct cx_adapter *adapter, u8 type);
void cx_event(struct cx_adapter *adapter, struct mlx5_eqe *event);
void cx_complete(struct cx_adapter *adapter, u32 cqn, struct mlx5_cqe64 *entry, u8 opcode);
bool cx_notify_armed(struct cx_adapter *adapter);

/* queues.c */
cx_handler cx_create_qp, cx_modify_qp, cx_query_qp, cx_destroy_qp, cx_create_srq, cx_query_srq,
	cx_create_dct, cx_drain_dct, cx_query_dct;
void cx_fail_qp(struct cx_qp *qp);

static inline bool cx_is_reliable(const struct cx_qp *qp)
{
	return QPC(qp, st) == MLX5_QP_ST_RC || QPC(qp, st) == MLX5_QP_ST_DCI;
}

static inline bool cx_is_datagram(const struct cx_qp *qp)
{
	const u8 type = QPC(qp, st);

	return type == MLX5_QP_ST_UD || type == MLX5_QP_ST_QP0 || type == MLX5_QP_ST_QP1;
}

/* wqe.c */
void cx_list_start(struct cx_list *list, struct cx_adapter *adapter);
void cx_list_add(struct cx_list *list, const struct mlx5_wqe_data_seg *data);
void cx_list_of(struct cx_list *list, void *memory, u32 length);
void cx_fetch(struct cx_request *request, struct cx_qp *qp);
bool cx_parse(struct cx_request *request);

/* receive.c */
bool cx_has_receive(struct cx_qp *qp);
int cx_take_receive(struct cx_qp *qp, struct cx_list *list);
struct mlx5_cqe64 cx_new_completion(const struct cx_qp *qp, u16 index, u8 opcode, u8 syndrome);
void cx_complete_receive(struct cx_qp *qp, struct mlx5_cqe64 *entry, u8 opcode, u32 length);
void cx_fail_receive(struct cx_qp *qp, u16 index, u8 syndrome);
void cx_flush_receives(struct cx_qp *qp);

/* transport.c */
int cx_take_turn(struct cx_request *request, u64 ready_at);
void cx_count_packets(struct cx_adapter *from, struct cx_adapter *to, u32 packets, u64 bytes);

/* scheduler.c */
void cx_read_doorbells(struct cx_adapter *adapter);
bool cx_serve_backlog(void);

/* subnet.c */
void cx_administer(struct cx_adapter *adapter, const struct cx_list *query);

/* control.c */
void cx_control_add(void);
void cx_control_remove(void);

#endif
