# SPDX-License-Identifier: Apache-2.0
# Prometheus alert rules for `ibtrace serve`. List this file under rule_files.
groups:
  - name: ibtrace
    rules:
      # ibtrace compares a rail with its peers, and a small job that leaves rails unused is info.
      - alert: IbtraceRailIdle
        expr: max without (id, severity) (ibtrace_finding{id="rail-idle", severity!="info"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} is idle while its peers are busy"
          description: Run `ibtrace doctor` on the node to see whether the job has QPs on the rail.

      # A port that was never up, and whose peers do not show that it should be, is a spare.
      - alert: IbtraceLinkDown
        expr: |
          (ibtrace_port_state_id != 4 and max_over_time(ibtrace_port_state_id[1d]) == 4)
          or max without (id, severity) (ibtrace_finding{id="link-down", severity!="info"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} is not active"
          description: Check the cable, the switch port and, on InfiniBand, the subnet manager.

      - alert: IbtraceErrorsRising
        expr: sum without (class, counter) (increase(ibtrace_port_health_total{class="link_error"}[5m])) > 10
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} keeps receiving damaged data"
          description: Clean, reseat or replace the cable and its transceivers.

      # A text file stays in place, and is scraped, after the ibtrace that wrote it has stopped.
      - alert: IbtraceStale
        expr: time() - ibtrace_last_update_timestamp_seconds > 300
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "ibtrace on {{ $labels.instance }} has stopped updating its metrics"
          description: See `journalctl -u ibtrace-serve` on the node.

      # Every other warning, those of later releases too. A finding is exported for a minute after
      # its last sight, so one that comes and goes between scrapes stays pending.
      - alert: IbtraceFinding
        expr: max without (severity) (ibtrace_finding{severity!="info", id!~"rail-idle|link-down"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }} {{ $labels.device }}"
          description: Run `ibtrace doctor -q` on the node for the evidence and the next step.

      # A dead server's series go stale, so only its past tells its target from other exporters'.
      - alert: IbtraceExporterDown
        expr: up == 0 and on (job, instance) last_over_time(ibtrace_build_info[7d])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "ibtrace on {{ $labels.instance }} does not answer"
          description: See `journalctl -u ibtrace-serve` on the node, if the node itself is up.
