import type { Device } from "../../../agent/model/device.ts";
import type { Value } from "./format.ts";

/** These are the agent's own names and bookkeeping, and no reading of the device. */
const NOT_READINGS =
  /(^|\.)(vendor|index|card|memoryKind|laneHint|downReason|downCause|xid\w+|extras|pid|name|workload|partition|busySeconds|laneActiveSeconds|throttledSeconds)$/;

function collect(value: unknown, path: string, readings: Map<string, Value>): void {
  if (NOT_READINGS.test(path) || Array.isArray(value)) return;
  if (typeof value === "number" || typeof value === "string" || typeof value === "boolean") readings.set(path, value);
  if (typeof value !== "object" || value === null) return;
  for (const [key, part] of Object.entries(value)) collect(part, path === "" ? key : `${path}.${key}`, readings);
}

/** Every reading of a device, under the paths that a `PrintedDevice` has. */
export function readingsOf(device: Device): Map<string, Value> {
  const readings = new Map<string, Value>();
  collect(device, "", readings);
  if (device.partitions) readings.set("partitions.count", device.partitions.length);
  for (const partition of device.partitions ?? []) collect(partition, `partitions.${partition.partition}`, readings);
  if (device.processes) readings.set("processes.count", new Set(device.processes.map(({ pid }) => pid)).size);
  for (const process of device.processes ?? []) {
    // A process is listed once for each partition that it is on.
    const path = `processes.${process.pid}`;
    const earlier = readings.get(`${path}.memoryBytes`);
    collect(process, path, readings);
    if (typeof earlier === "number") readings.set(`${path}.memoryBytes`, earlier + (process.memoryBytes ?? 0));
  }
  return readings;
}
