# No image is published: build one from daemonset/Dockerfile, push it, and name it here.
image:
  repository: accelens
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

port: 9430

agent:
  interval: 1s
  # Also serve other exporters' metric names: any of dcgm, dcgm-4.9, rbln, furiosa.
  compat: []
  # Labels of workload pods to report, such as app.kubernetes.io/name. Needs privileges.podWatch.
  podLabels: []
  # A DCGM host engine, such as nvidia-dcgm.gpu-operator.svc:5555. Needs the DCGM image. It must be the one on
  # the same node, so a Service needs `internalTrafficPolicy: Local`, as the GPU Operator's has.
  dcgmHost: ""
  # More flags for `accelens serve`.
  extraArgs: []
  # More environment variables, as NAME: value.
  env: {}
  # ConfigMaps and Secrets to mount, each at /etc/accelens/files/NAME, for flags that take a file.
  configMaps: []
  secrets: []

# The kubelet's --root-dir. k0s: /var/lib/k0s/kubelet. MicroK8s: /var/snap/microk8s/common/var/lib/kubelet.
kubeletRoot: /var/lib/kubelet

# With all of these off, the pod meets the restricted Pod Security level.
privileges:
  # Buys every NVIDIA reading: the NVIDIA runtime adds the driver and all GPUs, without allocating one.
  nvidiaDevices: true
  # Buys use per pod, and engine discovery: the agent sees the node's processes.
  hostPID: true
  # Buys allocations, and so idle ones: mounts the kubelet's PodResources socket, and runs as UID 0 to open it.
  podResources: true
  # Buys pod names without the API server: mounts /var/log/containers, which holds links and no logs.
  containerLogNames: true
  # Buys owners, labels, llm-d roles and declared metrics ports: the right to list and watch pods.
  # RBAC cannot narrow that to one node, so the token can read every pod's spec.
  podWatch: true
  # Buys the process behind each listening port, and so engines on any port: SYS_PTRACE and DAC_READ_SEARCH.
  # Together with hostPID, they open the memory and files of other pods.
  inspectProcesses: false
  # Buys compute lanes on GPUs before Hopper, with the DCGM image and no agent.dcgmHost: SYS_ADMIN.
  dcgmProfiling: false
  # Buys the processes and memory totals of a GPU in MIG mode: SYS_ADMIN, and the driver's MIG monitor device.
  migMonitoring: false
  # Buys the devices where no runtime adds them (GKE, NPUs): a privileged container, which is root on the node.
  privileged: false
  # Buys the kubelet's socket and other pods' processes on a node that enforces SELinux: the type spc_t.
  seLinuxUnconfined: false
  # Buys admission on OpenShift: the right to use the privileged SecurityContextConstraints.
  openshiftScc: false
  # Buys a driver or vendor tool from the node, as NAME: {hostPath, mountPath, type, writable}.
  hostMounts: {}

# TLS and passwords. The Secret is mounted at /etc/accelens/web, so its certificates can sit beside the file.
webConfig:
  secretName: ""
  # The key that holds the file for --web-config.
  key: web-config.yml
  # Whether that file turns TLS on. Probes and monitors follow this.
  tls: true
  # Whether it requires client certificates. The kubelet has none, so its probes then only connect.
  clientCertificates: false

# For the Prometheus Operator.
monitor:
  # PodMonitor, ServiceMonitor (with a headless Service), or empty for none.
  kind: ""
  # kube-prometheus-stack selects only what is labelled `release: ITS_RELEASE`.
  labels: {}
  interval: 15s
  # As in the Operator's endpoints; they go with webConfig.
  tlsConfig: {}
  basicAuth: {}
  relabelings: []
  metricRelabelings: []

# The recording and alerting rules, as a PrometheusRule.
prometheusRule:
  enabled: false
  labels: {}

# The Grafana dashboards, as ConfigMaps for Grafana's sidecar.
dashboards:
  enabled: false
  # The release's when empty.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

# Closes everything but the agent's port. Egress stays open, for the API server and the node's engines.
networkPolicy:
  enabled: false
  # Who may scrape, as NetworkPolicy peers. Anyone when empty.
  from: []

# There is no CPU limit, because throttling would delay samples. The memory limit leaves room for DCGM.
resources:
  requests:
    cpu: 20m
    memory: 128Mi
  limits:
    memory: 512Mi

# `nvidia` where that is not the node's default runtime.
runtimeClassName: ""
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
# Accelerator nodes are tainted under many names, and a node in trouble is the one to watch.
tolerations:
  - operator: Exists
podLabels: {}
podAnnotations: {}
updateStrategy:
  type: RollingUpdate
  rollingUpdate:
    maxUnavailable: 25%
