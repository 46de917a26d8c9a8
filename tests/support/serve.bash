# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Starting `ibtrace serve` and reading its metrics, on the host and in the lab.

has_announced_or_exited() {
	grep -q 'serving metrics on' "$SERVE_LOG" || has_exited "$SERVE_PID"
}

# start_serve COMMAND...: runs a command that ends in `ibtrace serve ...`, on a free port of the
# loopback interface. Sets SERVE_PID, SERVE_LOG, ADDRESS and URL.
start_serve() {
	SERVE_LOG=$(mktemp "$(scratch)/serve.XXXXXX")
	background "$SERVE_LOG" "$@" --listen "${LISTEN:-127.0.0.1:0}"
	SERVE_PID=$!
	wait_until has_announced_or_exited
	URL=$(grep -o 'http://.*/metrics' "$SERVE_LOG") || fail "$(<"$SERVE_LOG")" || return
	ADDRESS=${URL#http://} ADDRESS=${ADDRESS%/metrics}
	export SERVE_PID SERVE_LOG ADDRESS URL
}

fetch() {
	curl --silent --show-error --globoff --noproxy '*' --max-time 30 "$@"
}

scrape() {
	fetch --fail "$URL"
}

# metric SERIES: its value, where SERIES is a name with its labels as they are printed.
metric() {
	scrape | SERIES="$1 " awk 'index($0, ENVIRON["SERIES"]) == 1 { print $NF }'
}

metric_is() {
	[ "$(metric "$1")" = "$2" ]
}

has_updated_to() {
	(($(metric ibtrace_updates_total) >= $1))
}

# wait_for_updates N: the second from now covers only time after this call.
wait_for_updates() {
	wait_until has_updated_to $(($(metric ibtrace_updates_total) + $1))
}

# The permitted capabilities of each thread of a process, as one line if they all agree.
capabilities_of() {
	local mask
	awk '$1 == "CapPrm:" && !seen[$2]++ { print $2 }' "/proc/$1"/task/*/status | while read -r mask; do
		/sbin/capsh --decode="$mask" | cut -d= -f2
	done
}

# Debian's Prometheus, scraping $ADDRESS each second.
start_prometheus() {
	local folder
	folder=$(scratch)
	cat >"$folder/prometheus.yml" <<-CONFIG
		global: { scrape_interval: 1s }
		scrape_configs: [{ job_name: ibtrace, static_configs: [{ targets: ["$ADDRESS"] }] }]
	CONFIG
	background "$folder/prometheus.log" prometheus --config.file="$folder/prometheus.yml" \
		--storage.tsdb.path="$folder/data" --web.listen-address=127.0.0.1:9090
}

# query EXPRESSION: its answer, as JSON.
query() {
	fetch --fail --data-urlencode "query=$1" http://127.0.0.1:9090/api/v1/query 2>&1
}
