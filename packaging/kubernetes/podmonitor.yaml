# SPDX-License-Identifier: Apache-2.0
# For the Prometheus Operator. `instance` becomes the node's name, as the dashboard expects.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: ibtrace
  labels: {app.kubernetes.io/name: ibtrace}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ibtrace}
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
