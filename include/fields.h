// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/*
 * The fields read from RDMA structures. CO-RE places them by the kernel's own types, which an
 * out-of-tree ib_core does not share, so the loader can override each from a module's types.
 */
#define KERNEL_FIELDS(X)                                                                           \
	X(DEVICE_INDEX, ib_device, index)                                                          \
	X(DEVICE_DRIVER, ib_device, ops.driver_id)                                                 \
	X(CQ_DEVICE, ib_cq, device)                                                                \
	X(CQ_ENTRIES, ib_cq, cqe)                                                                  \
	X(CONTEXT_DEVICE, ib_ucontext, device)                                                     \
	X(CONTEXT_FILE, ib_ucontext, ufile)                                                        \
	X(CONTEXT_TASK, ib_ucontext, res.task)                                                     \
	X(QP_SEND_CQ, ib_qp, send_cq)                                                              \
	X(QP_DEVICE, ib_qp, device)                                                                \
	X(QP_NUMBER, ib_qp, qp_num)                                                                \
	X(QP_PORT, ib_qp, port)                                                                    \
	X(QP_TYPE, ib_qp, qp_type)                                                                 \
	X(QP_UOBJECT, ib_qp, uobject)                                                              \
	X(QP_TASK, ib_qp, res.task)                                                                \
	X(QP_PD, ib_qp, pd)                                                                        \
	X(QP_SRQ, ib_qp, srq)                                                                      \
	X(QP_GID, ib_qp, av_sgid_attr)                                                             \
	X(PD_DEVICE, ib_pd, device)                                                                \
	X(PD_NAME, ib_pd, res.kern_name)                                                           \
	X(UOBJECT_HANDLE, ib_uobject, user_handle)                                                 \
	X(UOBJECT_OBJECT, ib_uobject, object)                                                      \
	X(UOBJECT_LIST, ib_uobject, list)                                                          \
	X(UOBJECT_CLASS, ib_uobject, uapi_object)                                                  \
	X(GID_DEVICE, ib_gid_attr, device)                                                         \
	X(GID_VALUE, ib_gid_attr, gid)                                                             \
	X(GID_TYPE, ib_gid_attr, gid_type)                                                         \
	X(INIT_SIGNALLING, ib_qp_init_attr, sq_sig_type)                                           \
	X(INIT_DEPTH, ib_qp_init_attr, cap.max_send_wr)                                            \
	X(ATTR_STATE, ib_qp_attr, qp_state)                                                        \
	X(ATTR_MTU, ib_qp_attr, path_mtu)                                                          \
	X(ATTR_RECEIVE_PSN, ib_qp_attr, rq_psn)                                                    \
	X(ATTR_SEND_PSN, ib_qp_attr, sq_psn)                                                       \
	X(ATTR_PEER_QPN, ib_qp_attr, dest_qp_num)                                                  \
	X(ATTR_ADDRESS, ib_qp_attr, ah_attr)                                                       \
	X(ADDRESS_PEER_GID, rdma_ah_attr, grh.dgid)                                                \
	X(ADDRESS_GID_INDEX, rdma_ah_attr, grh.sgid_index)                                         \
	X(ADDRESS_PORT, rdma_ah_attr, port_num)                                                    \
	X(ADDRESS_FLAGS, rdma_ah_attr, ah_flags)                                                   \
	X(ADDRESS_TYPE, rdma_ah_attr, type)                                                        \
	X(ADDRESS_PEER_LID, rdma_ah_attr, ib.dlid)                                                 \
	X(EVENT_DEVICE, ib_event, device)                                                          \
	X(EVENT_ELEMENT, ib_event, element)                                                        \
	X(EVENT_TYPE, ib_event, event)                                                             \
	X(SEND_NEXT, ib_send_wr, next)                                                             \
	X(SEND_ID, ib_send_wr, wr_id)                                                              \
	X(SEND_LIST, ib_send_wr, sg_list)                                                          \
	X(SEND_ENTRIES, ib_send_wr, num_sge)                                                       \
	X(SEND_OPCODE, ib_send_wr, opcode)                                                         \
	X(SEND_FLAGS, ib_send_wr, send_flags)                                                      \
	X(RECEIVE_NEXT, ib_recv_wr, next)                                                          \
	X(RECEIVE_ID, ib_recv_wr, wr_id)                                                           \
	X(RECEIVE_LIST, ib_recv_wr, sg_list)                                                       \
	X(RECEIVE_ENTRIES, ib_recv_wr, num_sge)                                                    \
	X(WC_ID, ib_wc, wr_id)                                                                     \
	X(WC_STATUS, ib_wc, status)                                                                \
	X(WC_OPCODE, ib_wc, opcode)                                                                \
	X(WC_VENDOR_ERROR, ib_wc, vendor_err)                                                      \
	X(WC_BYTES, ib_wc, byte_len)                                                               \
	X(WC_QP, ib_wc, qp)

/* These come from a module's types, or from the survey. Without them, what they would tell stays
 * unknown. */
#define MODULE_FIELDS(X)                                                                           \
	X(PD_TASK, ib_pd, res.task)                                                                \
	X(CM_DEVICE, rdma_id_private, id.device)                                                   \
	X(CM_PORT, rdma_id_private, id.port_num)                                                   \
	X(CM_PEER, rdma_id_private, id.route.addr.dst_addr)                                        \
	X(CM_TASK, rdma_id_private, res.task)                                                      \
	X(CM_NAME, rdma_id_private, res.kern_name)                                                 \
	X(MLX5_POSTED, mlx5_ib_qp, sq.head)                                                        \
	X(MLX5_COMPLETED, mlx5_ib_qp, sq.tail)                                                     \
	OBJECT_FIELDS(X)

/* The walk of uverbs objects needs all of these. */
#define OBJECT_FIELDS(X)                                                                           \
	X(MLX5_BUFFER, mlx5_ib_qp, trans_qp.base.ubuffer.buf_addr)                                 \
	X(MLX5_RING_OFFSET, mlx5_ib_qp, sq.offset)                                                 \
	X(MLX5_RING_BLOCKS, mlx5_ib_qp, sq.wqe_cnt)                                                \
	X(MLX5_DOORBELL_PAGE, mlx5_ib_qp, db.u.user_page)                                          \
	X(MLX5_DOORBELL_DMA, mlx5_ib_qp, db.dma)                                                   \
	X(MLX5_PAGE_ADDRESS, mlx5_ib_user_db_page, user_virt)                                      \
	X(MLX5_CQ_UMEM, mlx5_ib_cq, buf.umem)                                                      \
	X(MLX5_CQ_ENTRY_BYTES, mlx5_ib_cq, cqe_size)                                               \
	X(MLX5_ADAPTER, mlx5_ib_dev, mdev)                                                         \
	X(DEVX_ID, devx_obj, obj_id)                                                               \
	X(DEVX_DESTROY, devx_obj, dinbox)                                                          \
	X(DEVX_UMEM, devx_umem, umem)                                                              \
	X(UMEM_ADDRESS, ib_umem, address)                                                          \
	X(UMEM_LENGTH, ib_umem, length)                                                            \
	X(FILE_CONTEXT, ib_uverbs_file, ucontext)                                                  \
	X(FILE_OBJECTS, ib_uverbs_file, uobjects)                                                  \
	X(CLASS_ID, uverbs_api_object, id)

#define FIELD_ENUMERATOR(id, type, path) FIELD_##id,
enum field {
	KERNEL_FIELDS(FIELD_ENUMERATOR) MODULE_FIELDS(FIELD_ENUMERATOR) FIELD_COUNT
};

/* In place of an offset or a size: the loader has none, so CO-RE's holds. */
enum {
	NOT_OVERRIDDEN = -1
};

struct layout {
	int offsets[FIELD_COUNT];
	int completion_size;
};
