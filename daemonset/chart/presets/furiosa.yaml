# FuriosaAI NPUs. The agent runs the node's own furiosa-smi, so install that package on each node first.
privileges:
  nvidiaDevices: false
  privileged: true
  hostMounts:
    dev: { hostPath: /dev, mountPath: /dev, writable: true }
    tools: { hostPath: /usr/bin, mountPath: /host/usr/bin }
    furiosa-library:
      hostPath: /usr/lib/x86_64-linux-gnu/libfuriosa_smi.so
      mountPath: /usr/lib/x86_64-linux-gnu/libfuriosa_smi.so
      type: File
# Set by Node Feature Discovery.
nodeSelector:
  feature.node.kubernetes.io/pci-1200_1ed2.present: "true"
hardware:
  furiosa:
    nodeSelector: [feature.node.kubernetes.io/pci-1200_1ed2.present]
    hostMounts: [dev, tools, furiosa-library]
    privileged: true
