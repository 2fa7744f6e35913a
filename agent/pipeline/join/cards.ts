import type { Device, DeviceProcess, Partition } from "../../model/device.ts";
import { vendorNamed } from "../../vendors/index.ts";
import { plus, times } from "./arithmetic.ts";

/** What a process can run on: a device, or one partition of it. Activity is in units of the whole device. */
export interface Slot {
  uuid: string;
  /** `undefined` when they are not known. */
  processes?: readonly DeviceProcess[];
  activeRatio?: number;
  /** Since the last round. */
  activeSeconds?: number;
}

/** What has one power reading: a GPU with its partitions, or the dies of a board. */
export interface Card {
  slots: Slot[];
  powerWatts?: number;
  /** Since the last round. */
  energyJoules?: number;
}

type Rise = (key: string, total: number | undefined) => number | undefined;

function partitionSlots(device: Device, partitions: readonly Partition[], rise: Rise): Slot[] {
  const { uuid, processes } = device;
  const vendor = vendorNamed(device.vendor);
  const slots = partitions.map((partition): Slot => {
    const size = vendor?.partitionSize?.(device, partition);
    return {
      uuid,
      processes: processes?.filter((process) => process.partition === partition.partition),
      activeRatio: times(partition.lanes?.sm, size),
      activeSeconds: times(rise(`${uuid}/${partition.partition}`, partition.laneActiveSeconds?.sm), size),
    };
  });
  const astray = processes?.filter((process) => !partitions.some(({ partition }) => partition === process.partition));
  return astray?.length ? [...slots, { uuid, processes: astray }] : slots;
}

/** Groups each round's devices into cards, with what their counters have gained since the round before. */
export function cardReader(): (devices: readonly Device[], afterGap: boolean) => Card[] {
  let busy = new Map<string, number>();
  let energy = new Map<string, number>();

  const riseOver = (before: ReadonlyMap<string, number>, after: Map<string, number>): Rise => {
    return (key, total) => {
      if (total === undefined) return undefined;
      after.set(key, total);
      return Math.max(0, total - (before.get(key) ?? total));
    };
  };

  return (devices, afterGap) => {
    // Nobody knows who used what the driver counted during a pause of the agent.
    if (afterGap) energy.clear();
    const busyNow = new Map<string, number>();
    const energyNow = new Map<string, number>();
    const busyRise = riseOver(busy, busyNow);
    const energyRise = riseOver(energy, energyNow);
    busy = busyNow;
    energy = energyNow;
    const cards = new Map<string, Card>();
    for (const device of devices) {
      const { uuid, counters, partitions } = device;
      const card = cards.get(device.card) ?? { slots: [] };
      cards.set(device.card, card);
      if (!device.up) {
        card.slots.push({ uuid });
        continue;
      }
      card.powerWatts ??= device.powerWatts;
      // The die that carries a card's power can change, and the one before it keeps its total.
      card.energyJoules = plus(card.energyJoules, energyRise(uuid, counters.energyJoules));
      if (partitions?.length) card.slots.push(...partitionSlots(device, partitions, busyRise));
      else {
        const activeSeconds = busyRise(uuid, counters.busySeconds);
        card.slots.push({ uuid, processes: device.processes, activeRatio: device.utilization, activeSeconds });
      }
    }
    return [...cards.values()];
  };
}
