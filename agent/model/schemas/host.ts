import type * as z from "zod/mini";
import { list, number, object, optional, text } from "./fields.ts";

export const filesystemSchema = object({
  mount: text,
  usedBytes: number,
  totalBytes: number,
});
export interface Filesystem extends z.infer<typeof filesystemSchema> {}

export const hostCountersSchema = object({
  /** Summed over all CPUs. */
  cpuBusySeconds: optional(number),
  cpuIowaitSeconds: optional(number),
  diskReadBytes: optional(number),
  diskWrittenBytes: optional(number),
  networkReceivedBytes: optional(number),
  networkSentBytes: optional(number),
});
export interface HostCounters extends z.infer<typeof hostCountersSchema> {}

export const hostSchema = object({
  hostname: optional(text),
  os: optional(text),
  /** The distribution of the container that the agent runs in. There, `os` is absent. */
  containerOs: optional(text),
  kernel: optional(text),
  cpuModel: optional(text),
  cpuCount: optional(number),
  uptimeSeconds: optional(number),
  /** Mean over all CPUs, from 0 to 1. */
  cpuUtilization: optional(number),
  cpuIowait: optional(number),
  /** The busiest single CPU: one saturated thread can starve an accelerator. */
  cpuBusiest: optional(number),
  /** Total less available. */
  memoryUsedBytes: optional(number),
  memoryTotalBytes: optional(number),
  diskReadBytesPerSecond: optional(number),
  diskWrittenBytesPerSecond: optional(number),
  networkReceivedBytesPerSecond: optional(number),
  networkSentBytesPerSecond: optional(number),
  filesystems: optional(list(filesystemSchema)),
  counters: optional(hostCountersSchema),
});
export interface Host extends z.infer<typeof hostSchema> {}
