// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

/* All that ibtrace knows of each RDMA driver, but its error counters, which model/health.h has. */

/* X(bus driver, RDMA module, libibverbs provider, the traits of struct rdma_driver) */
#define DRIVERS(X)                                                                                 \
	X("mlx5_core", "mlx5_ib", "mlx5", .has_devx = true)                                        \
	X("mlx5_core.sf", "mlx5_ib", "mlx5", .has_devx = true)                                     \
	X("mlx4_core", "mlx4_ib", "mlx4", )                                                        \
	X("ib_mthca", "ib_mthca", "mthca", )                                                       \
	X("efa", "efa", "efa", .dead_psns = true, .own_gpu_path = true)                            \
	X("hfi1", "hfi1", "hfi1verbs", .psm_device = "hfi1_")                                      \
	X("ib_qib", "ib_qib", "ipathverbs", .psm_device = "ipath")                                 \
	X("bnxt_en", "bnxt_re", "bnxt_re", .lazy_counters = true)                                  \
	X("ice", "irdma", "irdma", .dead_psns = true)                                              \
	X("i40e", "irdma", "irdma", .dead_psns = true)                                             \
	X("idpf", "irdma", "irdma", .dead_psns = true)                                             \
	X("cxgb4", "iw_cxgb4", "cxgb4", )                                                          \
	X("qede", "qedr", "qedr", )                                                                \
	X("be2net", "ocrdma", "ocrdma", )                                                          \
	X("hns3", "hns_roce_hw_v2", "hns", )                                                       \
	X("ionic", "ionic_rdma", "ionic", )                                                        \
	X("erdma", "erdma", "erdma", )                                                             \
	X("mana", "mana_ib", "mana", .dead_psns = true)                                            \
	X("vmw_pvrdma", "vmw_pvrdma", "vmw_pvrdma", )                                              \
	X("rxe", "rdma_rxe", "rxe", .node_description = "rxe", .resends_without_loss = true)       \
	X("siw", "siw", "siw", .node_description = "Software iWARP stack", .dead_psns = true)

/*
 * Those with kernel probes: X(name, module, the prefix of its post and poll functions, the need for
 * its SRQ post, the rest of struct hook_set). mlx5's table of operations holds wrappers of these,
 * which cannot be traced.
 */
#define PROBED_DRIVERS(X)                                                                          \
	X(mlx5, "mlx5_ib", "mlx5_ib", NEED_FOR_EVENTS, { RDMA_DRIVER_MLX5 },                       \
	  .answers_in_full = true, .hides_qps = true)                                              \
	X(rxe, "rdma_rxe", "rxe", NEED_FOR_EVENTS, { RDMA_DRIVER_RXE }, .answers_in_full = true)   \
	X(mlx4, "mlx4_ib", "mlx4_ib", NEED_FOR_EVENTS, { RDMA_DRIVER_MLX4 },                       \
	  .answers_in_full = true)                                                                 \
	X(irdma, "irdma", "irdma", NEED_IF_PRESENT, { RDMA_DRIVER_IRDMA })                         \
	X(bnxt_re, "bnxt_re", "bnxt_re", NEED_FOR_EVENTS, { RDMA_DRIVER_BNXT_RE })                 \
	X(ionic, "ionic_rdma", "ionic", NEED_IF_PRESENT, { DRIVER_ID_IONIC })                      \
	X(siw, "siw", "siw", NEED_FOR_EVENTS, { RDMA_DRIVER_SIW })                                 \
	X(rdmavt, "rdmavt", "rvt", NEED_FOR_EVENTS, { RDMA_DRIVER_HFI1, RDMA_DRIVER_QIB })

/* Those that count traffic under hw_counters/: X({ TX, RX bytes }, { TX, RX packets }), as sums. */
#define DRIVER_TRAFFIC_COUNTERS(X)                                                                 \
	/* efa, bnxt_re, mana */                                                                   \
	X({ { "tx_bytes" }, { "rx_bytes" } },                                                      \
	  { { "tx_pkts", "tx_packets" }, { "rx_pkts", "rx_packets" } })                            \
	/* ionic */                                                                                \
	X({ { "tx_rdma_ucast_bytes", "tx_rdma_mcast_bytes" },                                      \
	    { "rx_rdma_ucast_bytes", "rx_rdma_mcast_bytes" } },                                    \
	  { { "tx_rdma_ucast_pkts", "tx_rdma_mcast_pkts" },                                        \
	    { "rx_rdma_ucast_pkts", "rx_rdma_mcast_pkts" } })                                      \
	/* irdma */                                                                                \
	X({ { "ip4OutOctets", "ip6OutOctets" }, { "ip4InOctets", "ip6InOctets" } },                \
	  { { "ip4OutPkts", "ip6OutPkts" }, { "ip4InPkts", "ip6InPkts" } })                        \
	/* erdma, with and without its prefix */                                                   \
	X({ { "tx_bytes_cnt" }, { "rx_bytes_cnt" } },                                              \
	  { { "tx_packets_cnt" }, { "rx_packets_cnt" } })                                          \
	X({ { "hw_tx_bytes_cnt" }, { "hw_rx_bytes_cnt" } },                                        \
	  { { "hw_tx_packets_cnt" }, { "hw_rx_packets_cnt" } })
