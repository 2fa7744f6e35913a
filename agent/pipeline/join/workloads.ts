import type { Device, DeviceProcess } from "../../model/device.ts";
import type { ProcessDetails } from "../../model/process.ts";
import type { Share } from "../../model/workload.ts";
import { plus } from "./arithmetic.ts";
import type { Card } from "./cards.ts";
import { createNaming, type Directory, type WorkloadName } from "./naming.ts";
import { createRetention } from "./retention.ts";
import { type Part, split, together } from "./split.ts";

export const MAX_WORKLOADS = 2048;

type Totals = Pick<Share, "activeSeconds" | "energyJoules">;

export interface Named {
  /** With each process's name and workload. */
  devices: Device[];
  names: ReadonlyMap<string, WorkloadName>;
  overLimit: boolean;
}

// Spelled out: a spread followed by new fields gives each copy a hidden class of its own, at ten times the cost.
function labelled(process: DeviceProcess, name?: string, workload?: string, details?: ProcessDetails): DeviceProcess {
  const { pid, partition, memoryBytes, utilization, encoderUtilization, decoderUtilization } = process;
  const copy = {
    pid,
    name,
    partition,
    memoryBytes,
    utilization,
    encoderUtilization,
    decoderUtilization,
    workload,
    program: details?.program,
    user: details?.user,
    startedAt: details?.startedAt,
    job: details?.job,
    hostCpuCores: details?.hostCpuCores,
    hostMemoryBytes: details?.hostMemoryBytes,
  };
  return copy satisfies Record<keyof DeviceProcess, unknown>;
}

/** Names each round's processes. At the limit, those that were listed before keep their place. */
export function processNamer(): (devices: readonly Device[], directory: Directory, at: number) => Named {
  const naming = createNaming();
  let listed: ReadonlyMap<string, WorkloadName> = new Map();

  return (devices, directory, at) => {
    const nameOf = naming(devices, directory, at);
    const names = new Map<string, WorkloadName>();
    const label = (process: DeviceProcess): DeviceProcess => {
      const workload = nameOf(process);
      if (workload) names.set(workload.id, workload);
      const name = directory.identities.get(process.pid)?.name ?? process.name;
      return labelled(process, name, workload?.id, directory.details.get(process.pid));
    };
    const named = devices.map((device) =>
      device.processes?.length ? { ...device, processes: device.processes.map(label) } : device,
    );
    const overLimit = names.size > MAX_WORKLOADS;
    if (overLimit) {
      for (const id of [...names.keys()].reverse()) if (names.size > MAX_WORKLOADS && !listed.has(id)) names.delete(id);
      for (const process of named.flatMap((device) => device.processes ?? [])) {
        if (process.workload && !names.has(process.workload)) process.workload = undefined;
      }
    }
    listed = names;
    return { devices: named, names, overLimit };
  };
}

/** Merges the parts that lie on one device. It relies on those following each other in the list. */
function byDevice(parts: readonly Part[]): Part[] {
  const merged: Part[] = [];
  for (const part of parts) {
    const last = merged.at(-1);
    if (last?.uuid === part.uuid) merged[merged.length - 1] = together(last, part);
    else merged.push(part);
  }
  return merged;
}

type Accounts<Name> = (cards: readonly Card[], names: ReadonlyMap<string, Name>, at: number) => WithShares<Name>[];
type WithShares<Name> = Name & { shares: Share[] };

/** Adds each round's parts to the totals of their owners, which are workloads or jobs. */
export function shareAccounts<Name>(ownerOf: (process: DeviceProcess) => string | undefined): Accounts<Name> {
  const retained = createRetention<Map<string, Totals>>(() => new Map(), MAX_WORKLOADS);

  return (cards, names, at) => {
    const parts = split(names.size > 0 ? cards : [], ownerOf);
    const owners: WithShares<Name>[] = [];
    for (const [id, name] of names) {
      const byUuid = retained.use(id, at);
      const shares = byDevice(parts.get(id) ?? []).map((part): Share => {
        const totals = byUuid.get(part.uuid) ?? {};
        byUuid.set(part.uuid, totals);
        totals.activeSeconds = plus(totals.activeSeconds, part.activeSeconds);
        part.activeSeconds = totals.activeSeconds;
        totals.energyJoules = plus(totals.energyJoules, part.energyJoules);
        part.energyJoules = totals.energyJoules;
        return part;
      });
      owners.push({ shares, ...name });
    }
    retained.sweep(at);
    return owners;
  };
}
