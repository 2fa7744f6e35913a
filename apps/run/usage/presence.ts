import type { Device, DeviceProcess, PerLane } from "../../../agent/model/device.ts";
import type { Card } from "../../../agent/pipeline/join/cards.ts";
import { split, together } from "../../../agent/pipeline/join/split.ts";

/** The job on one device, in one reading. */
export interface Presence {
  device: Device;
  memoryBytes?: number;
  activeRatio?: number;
  powerWatts?: number;
  /** Its part of what the device's card draws. It is absent where the driver does not say who uses a shared device. */
  energyFraction?: number;
  /** Whether other work may have run on the same device or partition. */
  isShared: boolean;
  /** Lanes measure a whole device or partition, so the job has them only while nothing else runs there. */
  lanes?: PerLane;
}

export type IsOwn = (process: DeviceProcess) => boolean;

/** A process that only holds memory, such as an idle notebook or a desktop, adds nothing to the lanes. */
function mayBeWorking({ utilization, encoderUtilization, decoderUtilization }: DeviceProcess): boolean {
  return utilization !== 0 || Boolean(encoderUtilization) || Boolean(decoderUtilization);
}

function companyOn(device: Device, isOwn: IsOwn): Pick<Presence, "isShared" | "lanes"> {
  const processes = device.processes ?? [];
  const partitions = new Set(processes.filter(isOwn).map(({ partition }) => partition));
  const isShared = processes.some((other) => !isOwn(other) && partitions.has(other.partition) && mayBeWorking(other));
  if (isShared || partitions.size > 1) return { isShared };
  const partition = device.partitions?.find((one) => partitions.has(one.partition));
  return { isShared, lanes: device.partitions?.length ? partition?.lanes : device.lanes };
}

/** By device UUID. The devices are divided just as the agent divides them among workloads. */
export function presencesOf(devices: readonly Device[], cards: readonly Card[], isOwn: IsOwn): Map<string, Presence> {
  // With one joule to divide, each part's energy is its fraction.
  const unitCards = cards.map((card) => ({ ...card, energyJoules: 1 }));
  const parts = split(unitCards, (process) => (isOwn(process) ? "own" : undefined)).get("own") ?? [];
  const presences = new Map<string, Presence>();
  for (const device of devices) {
    const own = parts.filter(({ uuid }) => uuid === device.uuid);
    if (own.length === 0) continue;
    const { memoryBytes, activeRatio, powerWatts, energyJoules } = own.reduce(together);
    const company = companyOn(device, isOwn);
    presences.set(device.uuid, {
      device,
      memoryBytes,
      activeRatio,
      powerWatts,
      energyFraction: energyJoules,
      ...company,
    });
  }
  return presences;
}
