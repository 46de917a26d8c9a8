# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# What the tests on the emulated ConnectX share. Its rail is called "ib": mlx5_0 to mlx5_1.

# qp_totals ADAPTER QPN NAME...: these fields of `connectx qps`, on one line.
qp_totals() {
	local line name values=()
	line=$(connectx qps "$1" | grep "^qpn $2 ") || return
	for name in "${@:3}"; do
		[[ $line =~ \ $name\ ([0-9]+) ]] && values+=("${BASH_REMATCH[1]}")
	done
	echo "${values[*]}"
}

# qpn_of OWNER: the number of a kernel consumer's QP.
qpn_of() {
	[[ $(rdma resource show qp | grep -F "[$1]") =~ lqpn\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

firmware_commands() {
	connectx commands "$1" | awk '{ sum += $2 } END { print sum }'
}

has_carried() {
	(($(connectx totals "$1" tx_bytes) >= $2))
}

# wait_for_bytes ADAPTER BYTES: until it has sent that much more.
wait_for_bytes() {
	wait_until has_carried "$1" $(($(connectx totals "$1" tx_bytes) + $2))
}

# start_ucx_pair ARGUMENT...: ucx_perftest from mlx5_0 to mlx5_1, with start_pair's variables.
start_ucx_pair() {
	next_pair
	background "$SERVER_LOG" env UCX_NET_DEVICES=mlx5_1:1 taskset -c 1 ucx_perftest -p "$PAIR_PORT"
	export SERVER_PID=$!
	wait_until is_listening "$PAIR_PORT" || fail "$(<"$SERVER_LOG")"
	background "$CLIENT_LOG" env UCX_NET_DEVICES=mlx5_0:1 taskset -c 0 ucx_perftest -p "$PAIR_PORT" \
		"$@" 127.0.0.1
	export CLIENT_PID=$!
}

# Ends what a test started, and gives the next one adapters without a setting or a connection.
reset_adapters() {
	local adapter
	stop_background
	rig unload
	for adapter in /sys/kernel/debug/connectx/[0-9]; do
		connectx set "${adapter##*/}" rate=0 delay_us=0 blackhole=0 freeze=0 link=1 refuse_query=0
	done
}

has_said() {
	(($(grep -c "$1" "$2") >= $3))
}

# start_job ARGUMENT...: sync-job, until every rank has made a step. RANKS gets the pids, by rank.
start_job() {
	local log pid rank
	log=$(scratch)/job.log
	background "$log" sync-job "$@"
	wait_until -t 120 has_said ready "$log" $(($# - 3)) || fail "$(<"$log")" || return
	RANKS=()
	for pid in $(pgrep -x 'lockstep|mpi_allreduce'); do
		rank=$(grep -azE '^(OMPI_COMM_WORLD_)?RANK=' "/proc/$pid/environ" | tr -d '\0')
		# shellcheck disable=SC2034 # the tests read it
		RANKS[${rank#*=}]=$pid
		# Open MPI gives each rank a process group of its own.
		echo "$pid" >>"$(scratch)/background.pids"
	done
}
