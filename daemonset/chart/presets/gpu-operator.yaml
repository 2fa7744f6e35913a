# NVIDIA GPU Operator of any version. From 26.7, prefer gpu-operator-26.7.yaml, which the Operator waits for.
# In the Operator's NRI mode, also set gpuOperator.nri=true.
runtimeClassName: nvidia
priorityClassName: system-node-critical
gpuOperator:
  toolkitWaitSeconds: 900
nodeSelector:
  nvidia.com/gpu.present: "true"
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
      clientsPaused:
        - { key: nvidia.com/gpu.deploy.client, operator: Exists }
        - { key: nvidia.com/gpu.deploy.client, operator: NotIn, values: ["true"] }
      # Before 26.7, a change of driver or MIG layout shows only in the labels of the Operator's own GPU clients.
      devicePluginPaused:
        - key: nvidia.com/gpu.deploy.device-plugin
          operator: In
          values: [paused-for-driver-upgrade, paused-for-mig-change]
      exporterPaused:
        - key: nvidia.com/gpu.deploy.dcgm-exporter
          operator: In
          values: [paused-for-driver-upgrade, paused-for-mig-change]
