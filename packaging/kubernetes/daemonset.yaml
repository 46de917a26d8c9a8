# SPDX-License-Identifier: Apache-2.0
# `ibtrace serve` on every node. Its namespace must allow the "privileged" Pod Security level,
# because of the host's namespaces; the container itself is not privileged.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ibtrace
  labels: {app.kubernetes.io/name: ibtrace}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ibtrace}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ibtrace}
    spec:
      hostPID: true # the owners of QPs are other pods' processes
      hostNetwork: true # RDMA devices and their counters belong to the host's network namespace
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists, effect: NoSchedule}]
      containers:
        - name: ibtrace
          image: localhost/ibtrace:0.1.0 # where you have pushed what `make image` built
          # The image has no verbs library, and needs none.
          args: [serve, --listen, ":9879", --ignore, stack-incomplete]
          ports: [{name: metrics, containerPort: 9879}]
          readinessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsUser: 0 # Kubernetes gives added capabilities to no other
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            appArmorProfile: {type: Unconfined} # the runtime's forbids reading other pods' /proc
            capabilities:
              drop: [ALL]
              # Attaching probes takes SYS_ADMIN and PERFMON, which `serve` then drops. With
              # --no-bpf, the last two are enough for counters and estimates.
              add: [SYS_ADMIN, PERFMON, BPF, SYSLOG, SYS_PTRACE, DAC_READ_SEARCH]
          volumeMounts:
            - {name: pods, mountPath: /var/log/pods, readOnly: true}
      volumes:
        - name: pods # only the folders' names are read: they tell each pod's name
          hostPath: {path: /var/log/pods, type: Directory}
