# No image is published: build one from daemonset/Dockerfile, push it, and name it here.
image:
  repository: accelens
  # The chart's appVersion when empty.
  tag: ""
  # sha256:…, to pin the image whatever its tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Replaces `accelens` in the objects' names and in the label app.kubernetes.io/name.
nameOverride: ""
# Replaces the objects' whole name.
fullnameOverride: ""
# Labels for every object.
commonLabels: {}

serviceAccount:
  create: true
  # The release's full name when empty.
  name: ""
  annotations: {}
rbac:
  # Off when the roles that privileges.podWatch and privileges.openshiftScc need are granted elsewhere.
  create: true

port: 9430

agent:
  interval: 1s
  # Also serve other exporters' metric names: any of dcgm, dcgm-4.9, rbln, furiosa, airm.
  compat: []
  # Labels of workload pods to report, such as app.kubernetes.io/name. Needs privileges.podWatch.
  podLabels: []
  # A DCGM host engine, such as nvidia-dcgm.gpu-operator.svc:5555. Needs the DCGM image. It must be the one on
  # the same node, so a Service needs `internalTrafficPolicy: Local`, as the GPU Operator's has.
  dcgmHost: ""
  # How many devices each node should have. With 0, the PCI bus, the kubelet and the stored state decide.
  expectDevices: 0
  # More flags for `accelens serve`.
  extraArgs: []
  # More environment variables, as NAME: value.
  env: {}
  # ConfigMaps and Secrets to mount, each at /etc/accelens/files/NAME, for flags that take a file.
  configMaps: []
  secrets: []

# The kubelet's --root-dir. k0s: /var/lib/k0s/kubelet. MicroK8s: /var/snap/microk8s/common/var/lib/kubelet.
kubeletRoot: /var/lib/kubelet

# Where the agent keeps its drain verdict, so that a restart or a rollout does not clear a fault.
state:
  # hostPath survives a rollout, and emptyDir only a restart of the container. auto is hostPath, unless the pod
  # mounts nothing else from the node: it then stays within its Pod Security level.
  volume: auto
  # /var/lib/accelens/FULLNAME when empty. For an agent that is not root, an init container opens it to its group.
  hostPath: ""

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
  # Buys the faults that only the kernel's log has, such as most fatal XIDs: /dev/kmsg, and a privileged container,
  # because no capability opens that device. Without it, the drain verdict lists the log as a blind spot.
  kernelLog: false
  # Buys the devices where no runtime adds them (GKE, NPUs): a privileged container, which is root on the node.
  privileged: false
  # Buys the kubelet's socket and other pods' processes on a node that enforces SELinux: the type spc_t.
  seLinuxUnconfined: false
  # Buys admission on OpenShift: the right to use the privileged SecurityContextConstraints.
  openshiftScc: false
  # Buys a driver or vendor tool from the node, as NAME: {hostPath, mountPath, type, writable}.
  hostMounts: {}

gpuOperator:
  # For the Operator's NRI mode: asks for the GPUs by annotation, in place of a runtime class. The toolkit must list
  # this release's namespace in NRI_MANAGEMENT_CDI_DEVICE_NAMESPACES, unless it is the Operator's own.
  nri: false
  # How long the pod waits for the Operator to validate the container toolkit. It mounts /run/nvidia/validations to
  # see that, so a pod that mounts nothing else from the node does not wait.
  toolkitWaitSeconds: 0

# The kinds of hardware in the cluster; each preset adds its own. With more than one, each mix of them gets a
# DaemonSet, so that every node has one agent. A kind names the values that only its nodes should get:
#   KIND:
#     nodeSelector: []   keys of nodeSelector that mark its nodes
#     except: {}         nodes that do not count, as NAME: [match expressions that such a node meets]
#     hostMounts: []     names in privileges.hostMounts
#     env: []            names in agent.env
#     privileged: false  whether privileges.privileged is for it
#     gpus: ""           `runtime` if the NVIDIA runtime adds its GPUs, `mounted` if the pod takes them itself
hardware: {}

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
  # Prometheus's own when empty.
  scrapeTimeout: ""
  # A scrape with more samples than this fails whole. 0 is no limit.
  sampleLimit: 0
  # Off gives dcgm-exporter's exported_namespace and exported_pod, which this chart's dashboards and rules do not read.
  honorLabels: true
  # As in the Operator's endpoints; they go with webConfig.
  tlsConfig: {}
  basicAuth: {}
  relabelings: []
  metricRelabelings: []

# The recording and alerting rules, as a PrometheusRule.
prometheusRule:
  enabled: false
  labels: {}
  # The address at which you publish docs/alerts.md. Each alert's runbook_url is this and the alert's anchor.
  runbookBase: ""
  # Labels for every alert, for routing.
  alertLabels: {}
  # Names of alerts to leave out.
  disabledAlerts: []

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
# Annotations of the DaemonSet itself.
annotations: {}
podSecurityContext: {}
# Each key replaces the one that `privileges` gives the agent's container.
securityContext: {}
# On the node's network, the agent reaches engines that listen on its loopback, and `port` must be free there.
hostNetwork: false
# ClusterFirstWithHostNet when empty and hostNetwork is on.
dnsPolicy: ""
# As in a pod's spec. extraEnv is for variables with a valueFrom.
initContainers: []
extraVolumes: []
extraVolumeMounts: []
extraEnv: []
updateStrategy:
  type: RollingUpdate
  rollingUpdate:
    maxUnavailable: 25%
