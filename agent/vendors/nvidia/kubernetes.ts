import type { Device } from "../../model/device.ts";
import type { DevicePart } from "../../model/vendor-traits.ts";

const DRA_DRIVER = "gpu.nvidia.com";

function byUuid(uuid: string | undefined, gpus: readonly Device[]): Device | undefined {
  return uuid === undefined ? undefined : gpus.find((gpu) => gpu.uuid.toLowerCase() === uuid);
}

function byMinor(minor: string | undefined, gpus: readonly Device[]): Device | undefined {
  return minor === undefined ? undefined : gpus.find((gpu) => gpu.minor === Number(minor));
}

function lettersAndDigits(text: string): string {
  return text.replace(/[^a-z\d]/g, "");
}

/** GKE's `nvidiaMINOR` and `nvidiaMINOR/giN`, and the `MIG-GPU-uuid/GI/CI` of old drivers. */
function byInstance(id: string, gpus: readonly Device[]): DevicePart | undefined {
  const [, minor, gkeInstance] = /^nvidia(\d+)(?:\/gi(\d+))?$/.exec(id) ?? [];
  const [, parent, migInstance] = /^mig-(gpu-[^/]+)\/(\d+)\/\d+$/.exec(id) ?? [];
  const gpu = byUuid(parent, gpus) ?? byMinor(minor, gpus);
  if (!gpu) return undefined;
  const partition = gkeInstance ?? migInstance;
  return partition ? { uuid: gpu.uuid, partition } : { uuid: gpu.uuid };
}

/** `gpu-MINOR`, or `gpu-MINOR-mig-PROFILE-…`, which names a partition only when no other has that profile. */
function byDraName(id: string, gpus: readonly Device[]): DevicePart | undefined {
  const [, minor, profile] = /^gpu-(\d+)(?:-mig-(.+)-\d+-\d+)?$/.exec(id) ?? [];
  const gpu = byMinor(minor, gpus);
  if (!gpu) return undefined;
  const [only, other] = (gpu.partitions ?? []).filter(
    (one) => profile && one.profile && lettersAndDigits(one.profile) === lettersAndDigits(profile),
  );
  return only && !other ? { uuid: gpu.uuid, partition: only.partition } : { uuid: gpu.uuid };
}

export function findGpuPart(id: string, resource: string, gpus: readonly Device[]): DevicePart | undefined {
  return byInstance(id, gpus) ?? (resource === DRA_DRIVER ? byDraName(id, gpus) : undefined);
}

/** HAMi names its slots `GPU-uuid-N`. */
export function findSlotGpu(id: string, gpus: readonly Device[]): Device | undefined {
  return byUuid(/^(gpu-.+)-\d+$/.exec(id)?.[1], gpus);
}
