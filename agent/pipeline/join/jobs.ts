import type { Device, DeviceProcess } from "../../model/device.ts";
import type { Job } from "../../model/workload.ts";
import type { WorkloadName } from "./naming.ts";
import { MAX_WORKLOADS } from "./workloads.ts";

export type JobName = Omit<Job, "shares">;

/** The jobs of one round, by id. A pod is one job already, so its processes are left to their workload. */
export function jobNames(
  devices: readonly Device[],
  workloads: ReadonlyMap<string, WorkloadName>,
): Map<string, JobName> {
  const names = new Map<string, JobName>();
  // A launcher can hold a little memory itself, but it is the ranks that say what the job is.
  const largest = new Map<string, DeviceProcess>();
  for (const device of devices) {
    for (const process of device.processes ?? []) {
      const { job, workload, memoryBytes = 0 } = process;
      if (!job || !workload || workloads.get(workload)?.kind === "pod") continue;
      const rival = largest.get(job);
      if (rival ? memoryBytes <= (rival.memoryBytes ?? 0) : names.size >= MAX_WORKLOADS) continue;
      largest.set(job, process);
      names.set(job, { id: job, name: process.program ?? process.name ?? `PID ${process.pid}`, workload });
    }
  }
  return names;
}
