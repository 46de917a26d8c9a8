// SPDX-License-Identifier: GPL-2.0-only
/* What the adapter says that it is. Each capability left at zero spares a part of the driver. */
#include "connectx.h"

static void describe_general(void *capabilities)
{
#define HAS(field, value) MLX5_SET(cmd_hca_cap, capabilities, field, value)
	HAS(port_type, MLX5_CAP_PORT_TYPE_IB);
	HAS(num_ports, 1);
	HAS(ib_virt, 1);         /* the port is queried by commands, not by MADs */
	HAS(gid_table_size, 0);  /* 8 entries */
	HAS(pkey_table_size, 0); /* 128 entries */
	HAS(local_ca_ack_delay, 16);
	HAS(device_frequency_mhz, 1000);
	HAS(device_frequency_khz, 1000000);

	HAS(rc, 1);
	HAS(uc, 1);
	HAS(ud, 1);
	HAS(dct, 1);
	HAS(xrc, 1); /* mlx5_ib on Linux 6.1 insists; no XRC request is carried */
	HAS(atomic, 1);
	HAS(log_max_msg, 30);
	HAS(log_max_qp, 17);
	HAS(log_max_qp_sz, 15);
	HAS(max_wqe_sz_sq, CX_MAX_WQE);
	HAS(max_wqe_sz_rq, 512);
	HAS(log_max_ra_req_qp, 4);
	HAS(log_max_ra_res_qp, 4);
	HAS(log_max_ra_req_dc, 4);
	HAS(log_max_ra_res_dc, 4);
	HAS(log_max_mcg, 10);
	HAS(max_qp_mcg, 240);
	HAS(log_max_srq, 23);
	HAS(log_max_srq_sz, 15);
	HAS(log_max_rmp, 23);
	HAS(log_max_wq_sz, 15);
	HAS(compact_address_vector, 1);
	HAS(sctr_data_cqe, 1); /* allowed, and never done */

	HAS(log_max_cq, 24);
	HAS(log_max_cq_sz, 22);
	HAS(cqe_version, 1);
	HAS(log_max_eq, 6);
	HAS(log_max_eq_sz, 22);

	HAS(log_max_pd, 23);
	HAS(log_max_mkey, 24);
	HAS(log_max_mrw_sz, 64);
	HAS(log_max_klm_list_size, 16);
	HAS(max_indirection, 4);
	HAS(fixed_buffer_size, 1);
	HAS(umr_extended_translation_offset, 1);
	HAS(log_pg_sz, PAGE_SHIFT);

	/* No `bf`: the driver would test it by spinning in the kernel, which starves our thread. */
	HAS(log_bf_reg_size, 9);
	HAS(log_max_uctx, 16); /* DEVX */
	HAS(log_max_umem, 24);

	HAS(vport_counters, 1);
	HAS(max_qp_cnt, CX_COUNTER_SETS - 1);
	HAS(out_of_seq_cnt, 1);
	HAS(retransmission_q_counters, 1);
	HAS(enhanced_error_q_counters, 1);
#undef HAS
}

static void describe_atomics(void *capabilities)
{
#define HAS(field, value) MLX5_SET(atomic_caps, capabilities, field, value)
	HAS(atomic_req_8B_endianness_mode, 1); /* the host's */
	HAS(supported_atomic_req_8B_endianness_mode_1, 1);
	HAS(atomic_operations, MLX5_ATOMIC_OPS_CMP_SWAP | MLX5_ATOMIC_OPS_FETCH_ADD);
	HAS(atomic_size_qp, sizeof(u64));
#undef HAS
}

u8 cx_query_capabilities(struct cx_command *command)
{
	void *capabilities = MLX5_ADDR_OF(query_hca_cap_out, command->out, capability);

	switch (MLX5_GET(query_hca_cap_in, command->in, op_mod) >> 1) {
	case MLX5_CAP_GENERAL:
		describe_general(capabilities);
		break;
	case MLX5_CAP_ATOMIC:
		describe_atomics(capabilities);
		break;
	}
	return MLX5_CMD_STAT_OK;
}

u8 cx_query_issi(struct cx_command *command)
{
	MLX5_SET(query_issi_out, command->out, supported_issi_dw0, BIT(1));
	return MLX5_CMD_STAT_OK;
}

u8 cx_query_adapter(struct cx_command *command)
{
	void *block = MLX5_ADDR_OF(query_adapter_out, command->out, query_adapter_struct);

	MLX5_SET(query_adapter_param_block, block, ieee_vendor_id, 0x2c9);
	memcpy(MLX5_ADDR_OF(query_adapter_param_block, block, vsd_contd_psid), "LAB_EMULATED", 12);
	return MLX5_CMD_STAT_OK;
}
