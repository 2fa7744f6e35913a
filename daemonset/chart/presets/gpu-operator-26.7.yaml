# NVIDIA GPU Operator 26.7 and later. Older ones do not set the second label, so no agent would start there.
# In the Operator's NRI mode, also set gpuOperator.nri=true.
runtimeClassName: nvidia
priorityClassName: system-node-critical
gpuOperator:
  toolkitWaitSeconds: 900
nodeSelector:
  nvidia.com/gpu.present: "true"
  # Before it changes a driver or a MIG layout, the Operator pauses this label and waits for the pods that have it in
  # their nodeSelector to leave. It does not wait for those that have it in an affinity.
  nvidia.com/gpu.deploy.client: "true"
hardware:
  nvidia:
    gpus: runtime
    nodeSelector: [nvidia.com/gpu.present, nvidia.com/gpu.deploy.client]
    except:
      operandsOff:
        - { key: nvidia.com/gpu.deploy.operands, operator: In, values: ["false"] }
      # The Operator heeds this label only when its sandbox workloads are on, and then takes the toolkit away.
      askedForVirtualMachines:
        - { key: nvidia.com/gpu.workload.config, operator: In, values: [vm-passthrough, vm-vgpu] }
        - { key: nvidia.com/gpu.deploy.container-toolkit, operator: DoesNotExist }
      # A node has this one also when virtual machines are the cluster's default workload.
      runsVirtualMachines:
        - { key: nvidia.com/gpu.deploy.sandbox-validator, operator: Exists }
