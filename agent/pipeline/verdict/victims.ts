import type { LoggedError } from "../../model/node-state.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Workload } from "../../model/workload.ts";

export type Occupancy = Pick<Snapshot, "devices" | "workloads">;

function inWords({ name, namespace, pod }: Workload): string {
  return pod ? `pod ${namespace}/${pod}` : `workload ${name}`;
}

/**
 * Whose work an XID hit. A process usually ends with its XID, so `occupancies` also holds earlier rounds, the latest first.
 * An event names no process, and then only a workload that had the device to itself is named.
 */
export function victimOf(
  uuid: string | undefined,
  { pid, processName }: Pick<LoggedError, "pid" | "processName">,
  occupancies: readonly Occupancy[],
): string | undefined {
  const process = pid && (processName ? `${processName}, PID ${pid}` : `PID ${pid}`);
  for (const { devices, workloads } of occupancies) {
    const running = devices.find((device) => device.uuid === uuid)?.processes ?? [];
    const ids = new Set(running.filter((one) => pid === undefined || one.pid === pid).map((one) => one.workload));
    if (ids.size > 1) break;
    const workload = workloads.find(({ id }) => ids.has(id));
    if (workload) return process ? `${inWords(workload)} (${process})` : inWords(workload);
  }
  return process ? `the process ${process}` : undefined;
}
