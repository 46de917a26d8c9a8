# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# What every lab test shares; a test file starts with `load helpers`. One boot serves all files,
# so set-up is idempotent (`rails N`, `nvme-target`, `nfs-mount`) and a test undoes what it breaks.

: "${IBTRACE_LAB:?lab tests run only in the guest: use scripts/lab/test}"
# shellcheck source=tests/support/common.bash
source "${BASH_SOURCE[0]%/*}/../support/common.bash"

# --- Client and server pairs

is_listening() {
	local hex
	printf -v hex %04X "$1"
	grep -qE "^ *[0-9]+: [0-9A-F]+:$hex [0-9A-F]+:0000 0A " /proc/net/tcp /proc/net/tcp6
}

next_pair() {
	PAIR_PORT=$((${PAIR_PORT:-$((19000 + ${BATS_SUITE_TEST_NUMBER:-0} * 20))} + 1))
	SERVER_LOG=$(scratch)/server-$PAIR_PORT.log CLIENT_LOG=$(scratch)/client-$PAIR_PORT.log
}

# start_server RAIL PROGRAM [ARGUMENT...]: starts a perftest or ibv_*_pingpong server on the rail's
# b end and waits until it listens. Sets SERVER_PID, SERVER_LOG, and CLIENT, an array with the
# command that runs the client on the a end. The rail "ib" is mlx5_0 to mlx5_1.
start_server() {
	local rail=$1 program=$2 common gid=-x server
	shift 2
	next_pair
	common=(-p "$PAIR_PORT" "$@")
	if [[ $program == *pingpong ]]; then gid=-g; else common+=(-F); fi
	if [ "$rail" = ib ]; then
		# Both ends spin on their CQs, so each gets a CPU.
		CLIENT=(taskset -c 0 "$program" -d mlx5_0) server=(taskset -c 1 "$program" -d mlx5_1)
	else
		CLIENT=("$program" -d "rxe${rail}a" "$gid" 1) server=("$program" -d "rxe${rail}b" "$gid" 1)
	fi
	CLIENT+=("${common[@]}" 127.0.0.1)
	background "$SERVER_LOG" "${server[@]}" "${common[@]}"
	SERVER_PID=$!
	wait_until is_listening "$PAIR_PORT" || fail "$(<"$SERVER_LOG")"
}

# start_pair RAIL PROGRAM [ARGUMENT...]: also starts the client; sets CLIENT_PID and CLIENT_LOG.
start_pair() {
	start_server "$@"
	background "$CLIENT_LOG" "${CLIENT[@]}"
	CLIENT_PID=$!
}

# Waits for the last pair to end, and fails with its output unless both ends succeeded.
finish_pair() {
	finish "$CLIENT_PID" || fail "the client failed: $(<"$CLIENT_LOG")" || return
	finish "$SERVER_PID" || fail "the server failed: $(<"$SERVER_LOG")"
}

run_pair() {
	start_pair "$@"
	finish_pair
}

# Prints the path of a command that runs ibtrace as nobody.
unprivileged_ibtrace() {
	local copy=/run/unprivileged-ibtrace
	if [ ! -e $copy ]; then
		cp "$IBTRACE" $copy.real
		printf '#!/bin/sh\nexec setpriv --reuid=65534 --regid=65534 --clear-groups %s "$@"\n' \
			$copy.real >$copy
		chmod 755 $copy $copy.real
	fi
	echo $copy
}

# netdev_counter INTERFACE NAME: for example r0a tx_bytes.
netdev_counter() {
	echo "$(<"/sys/class/net/$1/statistics/$2")"
}

# wait_for_traffic INTERFACE [BYTES]: until it has sent that much more; default 100 kB.
wait_for_traffic() {
	wait_until has_sent "$1" $(($(netdev_counter "$1" tx_bytes) + ${2:-100000}))
}

has_sent() {
	local sent
	read -r sent <"/sys/class/net/$1/statistics/tx_bytes"
	((sent >= $2))
}
