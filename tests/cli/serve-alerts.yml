# SPDX-License-Identifier: Apache-2.0
# For `promtool test rules`: each alert fires, and has a near miss on another port that does not.
rule_files:
  - ../../packaging/alerts.yml
evaluation_interval: 1m

tests:
  - name: an idle rail, beside an unused one and a passing one
    interval: 1m
    input_series:
      - series: ibtrace_finding{instance="gpu-07",device="mlx5_2",port="1",id="rail-idle",severity="warning"}
        values: 1x10
      - series: ibtrace_finding{instance="gpu-07",device="mlx5_3",port="1",id="rail-idle",severity="info"}
        values: 1x10
      - series: ibtrace_finding{instance="gpu-07",device="mlx5_4",port="1",id="rail-idle",severity="warning"}
        values: 1 1 1 stale _ 1 1
    alert_rule_test:
      - { eval_time: 4m, alertname: IbtraceRailIdle }
      - eval_time: 6m
        alertname: IbtraceRailIdle
        exp_alerts:
          - exp_labels: { severity: warning, instance: gpu-07, device: mlx5_2, port: "1" }
            exp_annotations:
              summary: mlx5_2/1 on gpu-07 is idle while its peers are busy
              description: Run `ibtrace doctor` on the node to see whether the job has QPs on the rail.

  - name: a link that fell and one that never rose, beside a spare and a blip
    interval: 1m
    input_series:
      - series: ibtrace_port_state_id{instance="gpu-07",device="mlx5_0",port="1"}
        values: 4 4 1x8
      - series: ibtrace_finding{instance="gpu-07",device="mlx5_0",port="1",id="link-down",severity="critical"}
        values: _ _ 1x8
      - series: ibtrace_port_state_id{instance="gpu-07",device="mlx5_1",port="1"}
        values: 1x10
      - series: ibtrace_finding{instance="gpu-07",device="mlx5_1",port="1",id="link-down",severity="warning"}
        values: 1x10
      - series: ibtrace_port_state_id{instance="gpu-07",device="mlx5_2",port="1"}
        values: 1x10
      - series: ibtrace_finding{instance="gpu-07",device="mlx5_2",port="1",id="link-down",severity="info"}
        values: 1x10
      - series: ibtrace_port_state_id{instance="gpu-07",device="mlx5_3",port="1"}
        values: 4 4 4 4 4 1 4 4
      - series: ibtrace_port_state_id{instance="gpu-07",device="mlx5_4",port="1"}
        values: 4 2x9
    alert_rule_test:
      - { eval_time: 1m, alertname: IbtraceLinkDown }
      - eval_time: 5m
        alertname: IbtraceLinkDown
        exp_alerts:
          - exp_labels: { severity: critical, instance: gpu-07, device: mlx5_0, port: "1" }
            exp_annotations:
              summary: mlx5_0/1 on gpu-07 is not active
              description: &check Check the cable, the switch port and, on InfiniBand, the subnet manager.
          - exp_labels: { severity: critical, instance: gpu-07, device: mlx5_1, port: "1" }
            exp_annotations:
              summary: mlx5_1/1 on gpu-07 is not active
              description: *check
          - exp_labels: { severity: critical, instance: gpu-07, device: mlx5_4, port: "1" }
            exp_annotations:
              summary: mlx5_4/1 on gpu-07 is not active
              description: *check

  - name: steady errors, beside one burst, a trickle and congestion
    interval: 1m
    input_series:
      - series: ibtrace_port_health_total{instance="gpu-07",device="mlx5_0",port="1",counter="symbol_error",class="link_error"}
        values: 0+5x20
      - series: ibtrace_port_health_total{instance="gpu-07",device="mlx5_1",port="1",counter="symbol_error",class="link_error"}
        values: 0 0 500x18
      - series: ibtrace_port_health_total{instance="gpu-07",device="mlx5_2",port="1",counter="symbol_error",class="link_error"}
        values: 0+1x20
      - series: ibtrace_port_health_total{instance="gpu-07",device="mlx5_3",port="1",counter="port_xmit_wait",class="wait"}
        values: 0+90000x20
    alert_rule_test:
      - { eval_time: 6m, alertname: IbtraceErrorsRising }
      - eval_time: 15m
        alertname: IbtraceErrorsRising
        exp_alerts:
          - exp_labels: { severity: warning, instance: gpu-07, device: mlx5_0, port: "1" }
            exp_annotations:
              summary: mlx5_0/1 on gpu-07 keeps receiving damaged data
              description: Clean, reseat or replace the cable and its transceivers.

  - name: a text file that is no longer written
    interval: 1m
    input_series:
      - series: ibtrace_last_update_timestamp_seconds{instance="gpu-07"}
        values: 0 60x10
      - series: ibtrace_last_update_timestamp_seconds{instance="gpu-08"}
        values: 0+60x10
    alert_rule_test:
      - { eval_time: 5m, alertname: IbtraceStale }
      - eval_time: 9m
        alertname: IbtraceStale
        exp_alerts:
          - exp_labels: { severity: warning, instance: gpu-07 }
            exp_annotations:
              summary: ibtrace on gpu-07 has stopped updating its metrics
              description: See `journalctl -u ibtrace-serve` on the node.

  - name: any other warning, beside a remark
    interval: 1m
    input_series:
      - series: ibtrace_finding{instance="gpu-07",device="mlx5_2",port="1",id="of-a-later-release",severity="warning"}
        values: 1x10
      - series: ibtrace_finding{instance="gpu-07",device="mlx5_3",port="1",id="congestion",severity="info"}
        values: 1x10
    alert_rule_test:
      - eval_time: 4m
        alertname: IbtraceFinding
        exp_alerts:
          - exp_labels: { severity: warning, instance: gpu-07, device: mlx5_2, port: "1", id: of-a-later-release }
            exp_annotations:
              summary: of-a-later-release on gpu-07 mlx5_2
              description: Run `ibtrace doctor -q` on the node for the evidence and the next step.

  - name: a server that died, beside another exporter that did
    interval: 1m
    input_series:
      - series: up{job="ibtrace",instance="gpu-07"}
        values: 1x3 0x30
      - series: ibtrace_build_info{job="ibtrace",instance="gpu-07",version="1"}
        values: 1x3 stale
      - series: up{job="database",instance="db-1"}
        values: 1x3 0x30
    alert_rule_test:
      - eval_time: 25m
        alertname: IbtraceExporterDown
        exp_alerts:
          - exp_labels: { severity: warning, job: ibtrace, instance: gpu-07 }
            exp_annotations:
              summary: ibtrace on gpu-07 does not answer
              description: See `journalctl -u ibtrace-serve` on the node, if the node itself is up.
