import { NVML } from "../../../../../native-bindings/nvml/constants.ts";
import type { NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import type { Partition } from "../../../../model/device.ts";
import { LIMITS } from "../messages.ts";
import { memoryOf } from "./gauges.ts";
import { GpmSampler } from "./gpm.ts";

/** A GPU instance. Its memory and lanes are shared by its compute instances, and so are read once. */
export interface GpuInstance {
  described: Partition;
  /** One for each compute instance. */
  devices: NvmlDevice[];
  gpm?: GpmSampler;
}

/** `3g.40gb` out of `NVIDIA H100 80GB HBM3 MIG 1c.3g.40gb`. */
export function profileOf(name = ""): string | undefined {
  return /\bMIG (?:\d+c\.)?(\d+g\.\S+)/.exec(name)?.[1];
}

export function migSlotsOf(gpu: NvmlDevice): number {
  return gpu.u32("nvmlDeviceGetMaxMigDeviceCount") ?? 0;
}

/** The GPU instances that have a compute instance, or `undefined` when MIG is off. */
export function findInstances(gpu: NvmlDevice): GpuInstance[] | undefined {
  if (gpu.firstU32("nvmlDeviceGetMigMode") !== NVML.DEVICE_MIG_ENABLE) return undefined;
  const instances = new Map<number, GpuInstance>();
  const slots = Math.min(migSlotsOf(gpu), LIMITS.migDevices);
  for (let slot = 0; slot < slots; slot++) {
    const device = gpu.migDevice(slot);
    const id = device?.u32("nvmlDeviceGetGpuInstanceId");
    if (!device || id === undefined) continue;
    const instance = instances.get(id) ?? {
      described: { partition: String(id), profile: profileOf(device.text("nvmlDeviceGetName")), uuids: [] },
      devices: [],
    };
    const uuid = device.text("nvmlDeviceGetUUID");
    const smCount = device.multiprocessors();
    if (uuid) instance.described.uuids.push(uuid);
    if (smCount) instance.described.smCount = (instance.described.smCount ?? 0) + smCount;
    instance.devices.push(device);
    instances.set(id, instance);
  }
  return [...instances].sort(([a], [b]) => a - b).map(([, instance]) => instance);
}

export function startSampler(gpu: NvmlDevice, instance: GpuInstance): GpmSampler {
  instance.gpm = new GpmSampler(gpu, Number(instance.described.partition));
  return instance.gpm;
}

export function readPartition({ described, devices, gpm }: GpuInstance): Partition {
  const activity = gpm?.read();
  const memory = devices[0] && memoryOf(devices[0]);
  return {
    ...described,
    memoryUsedBytes: memory?.used,
    memoryTotalBytes: memory?.total,
    lanes: activity?.lanes,
    smOccupancy: activity?.smOccupancy,
    graphicsEngineActive: activity?.graphicsEngineActive,
  };
}
