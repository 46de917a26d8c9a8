# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Completion for ibtrace(1). It needs the bash-completion package.

_ibtrace_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur")
}

_ibtrace_devices() {
	local device
	for device in "${INFINIBAND_PATH:-/sys/class/infiniband}"/*; do
		[[ ! -e $device ]] || printf '%q\n' "${device##*/}"
	done
}

# Completes the value of the option in $prev; false when that takes none.
_ibtrace_value() {
	case $prev in
	-d | --device | -x | --exclude | --rails) _ibtrace_offer "$(_ibtrace_devices)" ;;
	-o | --output | --from | --textfile) _filedir ;;
	--sysfs) _filedir -d ;;
	-p | --pid) _pids ;;
	--by) _ibtrace_offer job cgroup user ;;
	--attach) _ibtrace_offer fentry kprobe ;;
	--fail-on) _ibtrace_offer info warning critical ;;
	--histograms) _ibtrace_offer kernel all none ;;
	--ignore)
		_ibtrace_offer no-device rail-idle rail-skew job-stalled qp-error link-down link-flapping \
			no-subnet-manager link-degraded errors-rising congestion retransmits \
			counter-saturated stack-incomplete rdma-unused memlock-low pcie-degraded \
			gpudirect-blocked numa-remote gid-mismatch mtu-low pause-frames ipoib-mode \
			node-outlier config-drift node-failed device-lost port-unreadable rail-slow rank-stuck \
			work-rejected pcie-errors pcie-bottleneck iommu-translating address-missing \
			address-duplicate gid-index pkey-mismatch arp-flux rails-unlike bond-degraded
		;;
	--title | --job | --slow | --budget | --qp-rate | --expect | --since | --until | --speed | \
		--max-size | --max-age | --listen | --max-label-sets) ;;
	*) return 1 ;;
	esac
}

_ibtrace() {
	# shellcheck disable=SC2034
	local cur prev words cword split index subcommand=
	local subcommands='top ports procs latency compare events doctor job fleet diff bundle record replay export serve features schema'
	_init_completion -s || return

	for ((index = 1; index < COMP_CWORD; index++)); do
		if [[ ${COMP_WORDS[index]} == -- ]]; then
			_command_offset $((index + 1))
			return
		fi
		[[ $subcommand || " $subcommands " != *" ${COMP_WORDS[index]} "* ]] || subcommand=${COMP_WORDS[index]}
	done
	_ibtrace_value && return

	if [[ $cur == -* ]]; then
		_ibtrace_offer --json --csv --redact --quiet --output --bits --ascii --title --verbose \
			--device --exclude --pid --job --by --qps --slow \
			--exact --budget --qp-rate --no-bpf --rings --no-rings --attach --sysfs \
			--rails --expect --ignore --fail-on \
			--from --since --until --all-consumers --speed --force --max-size --max-age \
			--listen --textfile --histograms --pid-labels --rank-labels --user-labels --max-label-sets --keep-capabilities \
			--help --usage --version
	elif [[ ! $subcommand ]]; then
		_ibtrace_offer "$subcommands"
	elif [[ $subcommand =~ ^(fleet|diff|replay)$ ]]; then
		_filedir
	fi
}

complete -F _ibtrace ibtrace
