# NVIDIA GPU Operator. In its NRI mode there is no runtime class; use these values instead:
#   runtimeClassName: ""
#   podAnnotations: {nvidia.cdi.k8s.io/container.agent: management.nvidia.com/gpu=all}
runtimeClassName: nvidia
nodeSelector:
  nvidia.com/gpu.present: "true"
# From 26.7 the Operator changes this label to clear GPU clients off a node for a driver or MIG change.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - { key: nvidia.com/gpu.deploy.client, operator: DoesNotExist }
        - matchExpressions:
            - { key: nvidia.com/gpu.deploy.client, operator: In, values: ["true"] }
