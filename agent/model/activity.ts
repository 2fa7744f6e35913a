import type { Device, Partition, PerLane } from "./device.ts";

/** A utilization or a lane up to this ratio is noise, not work. */
export const IDLE_RATIO = 0.02;
/** A MIG instance that nothing runs on uses a few dozen MiB. */
export const EMPTY_PARTITION_BYTES = 100 * 2 ** 20;

/** `unknown` is neither of the others: a device that cannot be read is not an idle one. */
export type BusyState = "busy" | "idle" | "unknown";

/** Of a whole with these parts. One busy part is enough to tell. */
export function activityOfAll(parts: readonly BusyState[]): BusyState {
  if (parts.includes("busy")) return "busy";
  return parts.length > 0 && !parts.includes("unknown") ? "idle" : "unknown";
}

export function activityAt(ratio: number | undefined): BusyState {
  if (ratio === undefined) return "unknown";
  return ratio > IDLE_RATIO ? "busy" : "idle";
}

/** A video job keeps only its decoder busy, so every lane counts. */
function hasBusyLane(lanes: PerLane = {}): boolean {
  return Object.values(lanes).some((ratio) => activityAt(ratio) === "busy");
}

export function partitionActivity({ lanes, memoryUsedBytes }: Partition): BusyState {
  if (hasBusyLane(lanes)) return "busy";
  if (lanes?.sm !== undefined) return "idle";
  return memoryUsedBytes !== undefined && memoryUsedBytes <= EMPTY_PARTITION_BYTES ? "idle" : "unknown";
}

export function deviceActivity({ utilization, lanes, partitions }: Device): BusyState {
  if (utilization === undefined && partitions?.length) return activityOfAll(partitions.map(partitionActivity));
  return hasBusyLane(lanes) ? "busy" : activityAt(utilization ?? lanes?.sm);
}
