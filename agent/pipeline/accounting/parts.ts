import { activityAt, activityOfAll, type BusyState, deviceActivity, partitionActivity } from "../../model/activity.ts";
import type { Device, DeviceProcess } from "../../model/device.ts";
import { vendorNamed } from "../../vendors/index.ts";

/** What an allocation names: a whole device, a MIG instance, or some cores of an NPU. */
export interface HeldPart {
  /** As a fraction of the device. It is unknown while the device does not show the part. */
  size?: number;
  activity: BusyState;
  /** Those that may run on it. */
  processes?: readonly DeviceProcess[];
}

const CORE_RANGE = /^(\d+)(?:-(\d+))?$/;

function coresPart(device: Device, range: string): HeldPart | undefined {
  const [, first, last = first] = CORE_RANGE.exec(range) ?? [];
  const cores = Object.entries(device.cores ?? {});
  const held = cores.filter(([core]) => Number(core) >= Number(first) && Number(core) <= Number(last));
  if (held.length === 0) return undefined;
  return {
    size: held.length / cores.length,
    activity: activityOfAll(held.map(([, ratio]) => activityAt(ratio))),
    processes: device.processes,
  };
}

/** `id` is the allocation's `partition`, and `heldIds` are those of all allocations of the device. */
export function heldPart(device: Device, id: string | undefined, heldIds: readonly (string | undefined)[]): HeldPart {
  const partitions = device.partitions ?? [];
  const sizeOf = vendorNamed(device.vendor)?.partitionSize;
  if (id === undefined) {
    const unclaimed = partitions.filter(({ partition }) => !heldIds.includes(partition));
    if (unclaimed.length === 0) return { size: 1, activity: deviceActivity(device), processes: device.processes };
    // A DRA claim does not say which of several equal instances it got, so each such claim counts as an average one.
    const unclaimedSize = unclaimed.reduce((sum, partition) => sum + (sizeOf?.(device, partition) ?? 0), 0);
    const claims = heldIds.filter((heldId) => heldId === undefined).length;
    return {
      size: unclaimedSize * Math.min(1, claims / unclaimed.length) || undefined,
      activity: activityOfAll(unclaimed.map(partitionActivity)),
      processes: device.processes?.filter((process) => !process.partition || !heldIds.includes(process.partition)),
    };
  }
  const partition = partitions.find((one) => one.partition === id);
  if (partition) {
    const processes = device.processes?.filter((process) => process.partition === id);
    return { size: sizeOf?.(device, partition), activity: partitionActivity(partition), processes };
  }
  // An idle device has only idle parts, but a busy one does not say which of them works.
  return coresPart(device, id) ?? { activity: deviceActivity(device) === "idle" ? "idle" : "unknown" };
}
