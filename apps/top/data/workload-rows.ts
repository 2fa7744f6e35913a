import type { Device, DeviceProcess } from "../../../agent/model/device.ts";
import { groupOf } from "../../../agent/model/job.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { type Colours, coloursOf } from "./colours.ts";
import { ownersOf } from "./owners.ts";

/** A workload on one device, one of its processes, or something that holds a device and is neither. */
export interface WorkloadRow {
  id: string;
  name: string;
  kind: string;
  device: Device;
  workload?: { id: string; name: string; colour: number };
  /** `namespace/pod`. */
  place?: string;
  /** Present when the row is about exactly one. */
  process?: DeviceProcess;
  memoryBytes?: number;
  activeRatio?: number;
  powerWatts?: number;
  energyJoules?: number;
  /** Its processes, when it has several. */
  children: WorkloadRow[];
  /** It is one of those processes, and is listed under its workload. */
  isChild?: boolean;
}

function processRow(
  parent: string,
  device: Device,
  process: DeviceProcess,
  workload?: WorkloadRow["workload"],
): WorkloadRow {
  const { pid, name, memoryBytes, utilization: activeRatio, partition } = process;
  const id = `${parent} ${pid} ${partition}`;
  return {
    id,
    name: process.program ?? name ?? `PID ${pid}`,
    kind: "process",
    device,
    workload,
    process,
    memoryBytes,
    activeRatio,
    children: [],
    isChild: workload !== undefined,
  };
}

export function workloadRows(snapshot: Snapshot, colours: Colours = coloursOf(snapshot)): WorkloadRow[] {
  const { devices, allocations } = snapshot;
  const byUuid = new Map(devices.map((device) => [device.uuid, device]));
  const listed = new Set<DeviceProcess>();
  const rows = ownersOf(snapshot).flatMap(({ id, name, kind, namespace, pod, shares, owns }) =>
    shares.flatMap((share): WorkloadRow[] => {
      const { uuid, memoryBytes, activeRatio, powerWatts, energyJoules } = share;
      const device = byUuid.get(uuid);
      if (!device) return [];
      const workload = { id, name, colour: colours.get(id) ?? 0 };
      const own = device.processes?.filter((process) => owns(process, share)) ?? [];
      for (const process of own) listed.add(process);
      const children =
        own.length > 1 ? own.map((process) => processRow(`${id} ${uuid}`, device, process, workload)) : [];
      const place = pod && `${namespace}/${pod}`;
      const use = { memoryBytes, activeRatio, powerWatts, energyJoules };
      return [
        {
          id: `${id} ${uuid}`,
          name,
          kind,
          device,
          workload,
          place,
          ...use,
          children,
          process: own.length === 1 ? own[0] : undefined,
        },
      ];
    }),
  );
  const strays = devices.flatMap((device) =>
    (device.processes ?? []).filter((it) => !listed.has(it)).map((process) => processRow(device.uuid, device, process)),
  );
  const used = new Set(rows.map(({ device, place }) => `${device.uuid} ${place}`));
  const unused = allocations.flatMap(({ uuid, partition, namespace, pod, container }): WorkloadRow[] => {
    const device = byUuid.get(uuid);
    const place = `${namespace}/${pod}`;
    if (!device || used.has(`${uuid} ${place}`)) return [];
    return [
      { id: `${uuid} ${partition} ${place}/${container}`, name: pod, kind: "allocated", device, place, children: [] },
    ];
  });
  return [...rows, ...strays, ...unused];
}

export function processesOf({ process, children }: WorkloadRow): DeviceProcess[] {
  return process ? [process] : children.flatMap(processesOf);
}

/**
 * The devices of each process that a key on this row means, by PID. A job's row stands for the job on all its devices,
 * because ranks that are left behind hang and keep their memory. A process that is listed under a job stands for itself.
 */
export function reachOf(row: WorkloadRow, { devices }: Snapshot): Map<number, Set<string>> {
  const own = processesOf(row);
  const job = row.workload && !row.isChild && own.every((it) => it.job === own[0]?.job) ? own[0]?.job : undefined;
  const reach = new Map(own.map(({ pid }) => [pid, new Set<string>()]));
  for (const { device, processes = [] } of devices) {
    for (const process of processes) {
      const isMeant = reach.has(process.pid) || (job !== undefined && process.job === job);
      if (isMeant) reach.set(process.pid, (reach.get(process.pid) ?? new Set<string>()).add(device));
    }
  }
  return reach;
}

export function userOf(row: WorkloadRow): string {
  return groupOf(processesOf(row)).user ?? "";
}

/** The age of the row's oldest process at `time`, in whole seconds. */
export function ageOf(row: WorkloadRow, time: number): number | undefined {
  const { startedAt } = groupOf(processesOf(row));
  return startedAt === undefined ? undefined : Math.max(0, Math.round((time - startedAt) / 1000));
}

export function hostUseOf(row: WorkloadRow, figure: "hostCpuCores" | "hostMemoryBytes"): number | undefined {
  return groupOf(processesOf(row))[figure];
}
