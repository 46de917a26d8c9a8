ibtrace(1)

; SPDX-License-Identifier: Apache-2.0

# NAME

ibtrace - show which RDMA rail is idle or slow, who uses it, and why

# SYNOPSIS

*ibtrace* [_VIEW_] [_OPTION_...] [_INTERVAL_ [_COUNT_]] [*--* _COMMAND_...]++
*ibtrace record -o* _FILE_ [_OPTION_...] [_INTERVAL_ [_COUNT_]] [*--* _COMMAND_...]++
*ibtrace replay* _FILE_++
*ibtrace export --from* _FILE_ *-o* _TRACE.json_++
*ibtrace job* _ID_ [_INTERVAL_] [*--from* _FILE_]++
*ibtrace fleet* _FILE_...++
*ibtrace diff* _BEFORE_ _AFTER_++
*ibtrace bundle -o* _FILE.tar.zst_ [*--redact*] [_INTERVAL_]++
*ibtrace serve* [*--listen* _ADDRESS_:_PORT_] [*--textfile* _FILE_] [_INTERVAL_]

# DESCRIPTION

*ibtrace* traces InfiniBand and RoCE traffic on one node. It draws on six kinds
of evidence, and each figure is exact, marked as estimated, or unknown.

*counters*
	The ports' counters in sysfs: all that crosses the wire. No privilege.

*kernel*
	Probes on the driver: the exact bytes and latency of kernel consumers, such
	as NVMe-oF and NFS. It takes root, or CAP_SYS_ADMIN.

*psn*
	The packet sequence numbers of each queue pair (QP): the packets, and so the
	estimated bytes, of applications that bypass the kernel. No privilege.

*objects*
	A walk of the mlx5 objects that processes hold: the owner of every QP, DEVX
	ones too. It takes privilege.

*rings*
	The queues of mlx5 applications, read from outside: what they post, and how
	long it waits. It also takes CAP_SYS_PTRACE.

*user*
	Probes in an application's verbs provider: its exact bytes and latency. They
	take privilege, and are set only on request.

What none of them explains is shown as *unattributed*. Evidence that is missing
costs only its own columns, and *ibtrace features* says why it is.

With _INTERVAL_ (seconds, or a time such as *250ms*) there is one report for
each, _COUNT_ times or until a signal. Without it there is one report over one
second, or ten for *doctor*; *top*, *events*, *record* and *serve* run on.

With _COMMAND_ and no _INTERVAL_, one report covers the command's life. The
command runs as the user who called sudo, and its process tree is selected. It
keeps standard output, so the report goes to standard error unless *-o* is given.

# COMMANDS

*top*
	The full-screen live view, and the default. It acts as *ports* when standard
	output is no terminal. *?* lists its keys.

*ports*
	A row for each port: state, link, rates, errors, traced bytes, top consumer.

*procs*
	Who uses each rail, and how much.

*latency*
	Histograms of the time from post to completion, by rail, consumer and
	operation. With a selection it probes those applications' posts and polls.

*compare*
	The ledger: the hardware's counters against exact, estimated, header and
	unattributed bytes.

*events*
	A stream of failed and slow completions, and of changes to QPs and ports.
	With a selection it probes those applications' posts and polls.

*doctor*
	What is wrong, the evidence, and what to do next.

*job* _ID_
	One job's bytes by rail and by rank, its peak, errors and incidents: over
	_INTERVAL_ (ten seconds), or over its life in a recording.

*diff* _BEFORE_ _AFTER_
	What differs between two reports or recordings, largest first.

*bundle*
	Writes one archive for a ticket, to be read without ibtrace.

*fleet* _FILE_...
	Compares nodes from their JSON reports or recordings. *-* is standard input.

*record*
	Writes snapshots to the file given by *-o*.

*replay* _FILE_
	*top* over a recording.

*export*
	Turns a recording into a trace for Perfetto.

*serve*
	Prometheus metrics. It drops the capabilities that load probes once it has
	attached, so a driver that is loaded later needs a restart of *serve*.

*features*
	Which kinds of evidence work here, and for each that does not, why.

*schema*
	Prints the JSON Schema of the report.

# OPTIONS

## Output

*-j*, *--json*
	One JSON report on each line; see *FIELDS*.

*-o*, *--output* _FILE_
	Write the output there.

*--csv*
	The table of *ports*, *procs*, *latency*, *compare*, *job* or *diff* as CSV.

*--redact*
	*bundle* replaces host, user and job names, and addresses.

*--bits*
	Gb/s in place of GB/s. Both are decimal.

*-q*, *--quiet*
	*doctor* and *fleet* print the verdict and the findings alone.

*--ascii*
	No Unicode.

*--title* _TEXT_
	A label for the first line of *top*.

*-v*, *--verbose*
	Say more about loading the probes.

*-?*, *--help*, *--usage*, *-V*, *--version*
	Print that, and exit. After a command, *--help* has its options and examples.

## What to show

*-d*, *--device* _DEV_[/_PORT_]
	Only these ports. Repeatable; globs are allowed.

*-x*, *--exclude* _DEV_[/_PORT_]
	All but these ports, which are never read.

*-p*, *--pid* _PID_
	Select this process and its descendants. Repeatable. A selection narrows the
	consumers; ports and their ledgers still cover everything.

*--job* _ID_
	Select this job, or this pod by its UID, name or namespace/name. Repeatable.

*--by* *job*|*cgroup*|*user*
	Group consumers.

*--qps*
	List each consumer's QPs and peers.

*--slow* _TIME_
	A slower completion is an event.

## How to measure

*--exact*
	Probe the posts of the selected processes, or of all when none is selected.

*--budget* _PERCENT_
	The share of one CPU that probes may cost each process. The default is 5;
	100 never sheds them.

*--qp-rate* _N_
	QP queries for each device and second. The default is 200.

*--rings*, *--no-rings*
	Read the queues of mlx5 applications, or no application's memory. They are
	read by default, except by *serve* and *record*.

*--no-bpf*
	Use counters and PSNs only.

*--attach* *fentry*|*kprobe*
	Force a way of attaching to the driver.

*--sysfs* _DIR_
	Another sysfs root. A copy is read alone, with no netlink and no BPF.

## Findings

*--rails* _GLOB_
	The ports that are the compute rails. Repeatable.

*--expect* _NxGBPS_
	How many rails there should be, and how fast: *8x400*.

*--ignore* _ID_
	Drop this finding. Repeatable.

*--fail-on* *info*|*warning*|*critical*
	The least severity that gives exit status 3. The default is *warning*.

## Recordings

*--from* _FILE_
	Read a recording, or a flight recorder's folder, in place of this node.

*--since* _TIME_, *--until* _TIME_
	Start or stop there: *10:30*, *2026-01-15T10:30:00Z*, *+90s* from the start,
	or *-5m* from the end.

*--all-consumers*
	Ignore the selection that the recording was made with.

*--speed* _FACTOR_
	*replay* plays this much faster.

*--force*
	*record*, *export* and *bundle* replace an existing file.

*--max-size* _SIZE_, *--max-age* _DURATION_
	*record* rotates files in the folder given by *-o*, and keeps this much
	(*1G*) for this long (*7d*).

## Metrics

*--listen* _ADDRESS_:_PORT_
	Serve /metrics on this numeric address. The default is 127.0.0.1:9879.
	There is no TLS and no authentication.

*--textfile* _FILE_
	Replace _FILE_ atomically after each interval, for node_exporter, and listen
	only if *--listen* is given.

*--histograms* *kernel*|*all*|*none*
	Whose latency to measure. The default is *kernel*; *all* probes the selected
	applications too.

*--pid-labels*, *--rank-labels*, *--user-labels*
	Label consumers by pid, rank or user, as well as by job and command.

*--max-label-sets* _N_
	How many consumer and rail pairs get series of their own. The rest are summed
	under kind="overflow". The default is 256.

*--keep-capabilities*
	Stay able to attach to drivers and pods that appear later.

# EXAMPLES

Ask whether this node's eight rails are sound:

	sudo ibtrace doctor --expect 8x400

See who uses which rail, by job, every two seconds:

	sudo ibtrace procs --by job 2

Count the exact bytes of one run:

	sudo ibtrace procs --exact -- ./all_reduce_perf -b 1G -e 1G

Find the slow rail of a running process:

	sudo ibtrace latency -p 4242 5

Compare the nodes of a job:

	pdsh -w 'gpu-[01-64]' ibtrace --json 10 1 2>&1 | ibtrace fleet -

Record overnight, and look back in the morning:

	sudo ibtrace record -o night.zst++
sudo ibtrace doctor --from night.zst --since 03:00 --until 03:10

# FIELDS

The tables show the fields of the JSON report. Sizes are bytes, and what cannot
be known is *null*, never 0. *ibtrace schema* describes them all.

*seconds*
	The measured length of the window.

*evidence*
	For each kind, its *state* (on, partial, off) and the *reason*.

*adapters[].ports[].counters*
	The device's own totals. *window* has their change, and
	*tx_bytes_per_second* and *rx_bytes_per_second* the rates.

*adapters[].ports[].health*
	Each error and congestion counter's *total* and *change*. One that is stuck
	at its maximum is listed in *saturated*.

*adapters[].ports[].ledger*
	For each direction, *wire_bytes* = *exact_bytes* + *estimated_bytes* +
	*header_bytes* + *unattributed_bytes*. The last is negative when more was
	posted than has left. *candidates* are the pids that may own it.

*consumers[].rails[].tx_bytes*, *rx_bytes*
	Payload, by the direction it travelled. *tx_estimated_bytes* is the part that
	is not exact, and *tx_unsized_packets* are packets that it leaves out.

*consumers[].rails[].direction_assumed*
	True where READ could not be told from WRITE.

*consumers[].rails[].ops*
	What probes saw of send, write, read, atomic and recv: *count*, *bytes* and
	*latency_ns*. It covers *probed_fraction* of the window. Latency runs from a
	post to the poll that returns its completion, so it includes queueing and the
	consumer's own delay in polling.

*findings[]*
	*id*, *severity*, *device*, *port*, *message*, and the next step as *hint*.

*lost*
	What could not be counted, by cause.

# OVERHEAD

Counters and PSNs add nothing to the data path. On mlx5 their reads are firmware
commands; *-x* spares a port, and *--qp-rate* bounds the QP queries.

Kernel probes add a BPF program to each post and poll of a kernel consumer.
Applications that bypass the kernel do not pass through them.

A user probe costs its application a trap into the kernel on each call. Probes
are taken off a process whenever they would cost it more than *--budget*, and
reports give the share of time that they covered.

An fentry probe pins the driver's module: while ibtrace runs, the driver cannot
be unloaded or restarted. Stop ibtrace first, or use *--attach kprobe*.

*make bench* in the source measures these costs, and *docs/internals/overhead.md*
has the figures.

# EXIT STATUS

0 done; 1 failed; 2 wrong usage; 3 *doctor* or *fleet* found a warning or worse.
With _COMMAND_, its own status, or 125 when ibtrace itself failed.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off.

*INFINIBAND_PATH*
	The class directory to read in place of /sys/class/infiniband.

# FILES

_/etc/default/ibtrace_
	IBTRACE_SERVE_OPTIONS and IBTRACE_RECORD_OPTIONS, for *ibtrace-serve.service*
	and *ibtrace-record.service*; IBTRACE_JOB_OPTIONS and IBTRACE_HEALTH_OPTIONS,
	for Slurm's scripts.

_/var/lib/ibtrace_
	The recordings of *ibtrace-record.service*.

_PREFIX/share/ibtrace/_
	The report's JSON Schema, alert rules for Prometheus, a Grafana dashboard,
	Slurm's epilog and health check, and manifests for Kubernetes.

# SEE ALSO

*rdma*(8), *ibstat*(8), *perfquery*(8)
