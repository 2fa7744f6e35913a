import { ARCHITECTURE, ERROR, NVML, RUBIN } from "../../../../../native-bindings/nvml/constants.ts";
import { type NvmlDevice, UNAVAILABLE } from "../../../../../native-bindings/nvml/device.ts";
import type { DriverFacts, GpuIdentity } from "../messages.ts";
import { unidentified } from "../unidentified.ts";
import { GpuTrouble } from "./trouble.ts";

const UNIFIED_MODELS = /\b(GB10|Thor|Orin|Xavier|Tegra|nvgpu)\b/i;
const CONSUMER_MODELS = /GeForce|TITAN/i;

function architectureName(code: number | undefined): string | undefined {
  const [name] = Object.entries({ ...ARCHITECTURE, RUBIN }).find(([, value]) => value === code) ?? [];
  return name && name.charAt(0) + name.slice(1).toLowerCase();
}

/** Every GPU without memory of its own is part of an Arm system-on-chip. */
function hasUnifiedMemory(device: NvmlDevice, model = ""): boolean {
  if (UNIFIED_MODELS.test(model)) return true;
  if (process.arch !== "arm64" || device.firstU32("nvmlDeviceGetMigMode") === NVML.DEVICE_MIG_ENABLE) return false;
  return device.memory() === undefined && device.code === ERROR.NOT_SUPPORTED;
}

export function readIdentity(device: NvmlDevice, index: number, driver: DriverFacts): GpuIdentity {
  const standIn = unidentified(index, driver);
  const uuid = device.text("nvmlDeviceGetUUID") ?? standIn.uuid;
  if (device.code !== NVML.SUCCESS && !UNAVAILABLE.has(device.code)) throw new GpuTrouble(device.code);
  const model = device.text("nvmlDeviceGetName");
  const pci = device.pci();
  return {
    ...standIn,
    uuid,
    card: uuid,
    model,
    memoryKind: hasUnifiedMemory(device, model) ? "unified" : "dedicated",
    architecture: architectureName(device.u32("nvmlDeviceGetArchitecture")),
    firmwareVersion: device.text("nvmlDeviceGetVbiosVersion"),
    serial: device.text("nvmlDeviceGetSerial"),
    pciBusId: pci?.busId,
    pciDeviceId: pci?.deviceId ? pci.deviceId.toString(16).padStart(4, "0") : undefined,
    minor: device.u32("nvmlDeviceGetMinorNumber"),
  };
}

/** Why a GPU has no compute lanes, and what would give them. `gpmError` is set when GPM is offered but fails. */
export function laneHint(device: NvmlDevice, model = "", gpmError?: string): string {
  const architecture = device.u32("nvmlDeviceGetArchitecture");
  if (device.u32("nvmlDeviceGetVirtualizationMode") === NVML.GPU_VIRTUALIZATION_MODE_VGPU) {
    return "This is a vGPU, and its host does not pass the performance counters on. Compute lanes need GPM enabled for the guest, or a passed-through GPU.";
  }
  if (gpmError?.endsWith("NO_PERMISSION")) {
    return "The driver refuses GPM to this user. Run as root, or with CAP_SYS_ADMIN in a container, for compute lanes.";
  }
  if (gpmError) return `The driver offers GPM but sampling fails (${gpmError}). A newer driver may give compute lanes.`;
  if (CONSUMER_MODELS.test(model)) {
    return "This card has no GPM, and DCGM does not profile GeForce cards. Compute lanes need a data-centre GPU.";
  }
  if (architecture !== undefined && architecture < ARCHITECTURE.VOLTA) {
    return "GPUs before Volta have neither GPM nor DCGM profiling, so they give no compute lanes.";
  }
  if (architecture !== undefined && architecture >= ARCHITECTURE.HOPPER) {
    return device.library.has("nvmlGpmSampleGet")
      ? "The driver offers no GPM on this GPU. A newer driver or DCGM may give compute lanes."
      : "This driver has no GPM. Update to driver 535 or newer for compute lanes.";
  }
  const cause =
    architecture === undefined
      ? "The driver offers no GPM here (it needs Hopper or newer, and driver 535)"
      : "GPM needs Hopper or newer";
  return `${cause}, so this GPU's compute lanes come from DCGM. Install it (datacenter-gpu-manager), and leave out --no-dcgm.`;
}
