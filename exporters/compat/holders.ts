import type { Device } from "../../agent/model/device.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";

export const HOLDER_LABELS = ["namespace", "pod", "container"] as const;

type Holder = Partial<Record<(typeof HOLDER_LABELS)[number], string>>;

/** Tells whether a holder of this partition, or of the whole device when it is `undefined`, counts. */
type Covers = (partition: string | undefined) => boolean;

const wholeDevice: Covers = (partition) => partition === undefined;

function podsUsing(snapshot: Snapshot, device: Device, covers: Covers): Holder[] {
  const processes = device.processes?.filter((process) => covers(process.partition)) ?? [];
  const ids = new Set(processes.map((process) => process.workload));
  const workloads = snapshot.workloads.filter((workload) => ids.has(workload.id));
  // A process that no workload stands for shares the device all the same.
  return workloads.length === ids.size ? workloads : [];
}

/**
 * Values for `HOLDER_LABELS`: whom the kubelet gave the device to, or else whose processes run on it.
 *
 * These series measure a device, so a series for each of its pods would multiply every sum, and naming one of them
 * would charge it for the others. A shared device therefore keeps only what its holders have in common.
 */
export function holderLabels(snapshot: Snapshot, device: Device, covers: Covers = wholeDevice): string[] {
  const allocations = snapshot.allocations.filter((allocation) => allocation.uuid === device.uuid);
  const holders: Holder[] =
    allocations.length > 0
      ? allocations.filter((allocation) => covers(allocation.partition))
      : podsUsing(snapshot, device, covers);
  let agreed = holders[0]?.pod !== undefined;
  return HOLDER_LABELS.map((label) => {
    const value = holders[0]?.[label];
    agreed &&= holders.every((holder) => holder[label] === value);
    return agreed ? (value ?? "") : "";
  });
}
