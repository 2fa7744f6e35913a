import { option } from "../../../common/settings/setting.ts";
import { path } from "../../../common/settings/values.ts";
import type { Vendor } from "../../model/vendor.ts";
import { dcgm } from "./dcgm/index.ts";
import { findGpuPart, findSlotGpu } from "./kubernetes.ts";
import { migSize } from "./mig-size.ts";
import { nvidia as nvml } from "./nvml/index.ts";

export const nvidia: Vendor = {
  name: "nvidia",
  title: "NVIDIA",
  deviceSource: "nvml",
  visibleDevicesVariable: "NVIDIA_VISIBLE_DEVICES",
  // Under WSL every GPU is reached through dxg.
  deviceFiles: /nvidia\d|dxg/,
  controlFiles: /nvidiactl|nvidia-/,
  // These are VGA and 3D controllers. NVSwitches and audio functions have the same vendor id, and other classes.
  pci: { vendorId: "0x10de", classes: ["0x0300", "0x0302"] },
  kubernetes: {
    domains: ["nvidia.com"],
    findPart: findGpuPart,
    findSlotDevice: findSlotGpu,
    showAllDevices: "NVIDIA_VISIBLE_DEVICES=all",
  },
  laneSources: ["gpm", "dcgm"],
  partitionSize: migSize,
  masking: { publicWords: ["gpu"] },
  sources: [nvml, dcgm],
  reference: {
    command: option({
      flag: "nvidia-command",
      placeholder: "PATH",
      help: "nvidia-smi, for --verify; found by itself when left out",
      type: path,
    }),
    programs: ["nvidia-smi"],
    // The last three are where GKE, the GPU Operator's driver container and WSL put it.
    folders: ["/usr/bin", "/usr/local/bin", "/usr/local/nvidia/bin", "/run/nvidia/driver/usr/bin", "/usr/lib/wsl/lib"],
    load: async () => (await import("./reference.ts")).readNvidiaSmi,
  },
  loadDemo: async () => (await import("./demo.ts")).nvidiaDemo,
};
