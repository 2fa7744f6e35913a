# GKE Standard with Google's driver installer. No runtime adds the GPUs there, so the pod takes them itself.
privileges:
  nvidiaDevices: false
  privileged: true
  hostMounts:
    # The installer may fill this folder after the agent has started.
    nvidia: { hostPath: /home/kubernetes/bin/nvidia, mountPath: /usr/local/nvidia, type: DirectoryOrCreate }
agent:
  env:
    LD_LIBRARY_PATH: /usr/local/nvidia/lib64
hardware:
  gke:
    gpus: mounted
    hostMounts: [nvidia]
    env: [LD_LIBRARY_PATH]
    privileged: true
    except:
      noAccelerator:
        - { key: cloud.google.com/gke-accelerator, operator: DoesNotExist }
