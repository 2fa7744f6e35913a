# Rebellions NPUs. The agent runs the node's own rbln-smi, with the access that the vendor's device plugin takes.
privileges:
  nvidiaDevices: false
  privileged: true
  hostMounts:
    dev: { hostPath: /dev, mountPath: /dev, writable: true }
    # rbln-smi is in the first after a driver package, and in the second under a driver container.
    tools: { hostPath: /usr/bin, mountPath: /host/usr/bin }
    rbln: { hostPath: /run/rbln, mountPath: /run/rbln, type: DirectoryOrCreate }
nodeSelector:
  rebellions.ai/npu.present: "true"
hardware:
  rebellions:
    nodeSelector: [rebellions.ai/npu.present]
    hostMounts: [dev, tools, rbln]
    privileged: true
