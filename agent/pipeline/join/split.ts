import type { DeviceProcess } from "../../model/device.ts";
import { plus, times } from "./arithmetic.ts";
import type { Card, Slot } from "./cards.ts";

/** An owner's part of one slot in one round. What could not be measured is `undefined`. */
export interface Part {
  uuid: string;
  pids: number[];
  memoryBytes?: number;
  activeRatio?: number;
  powerWatts?: number;
  /** Since the last round. */
  activeSeconds?: number;
  /** Since the last round. */
  energyJoules?: number;
}

/** `undefined` is a process that belongs to nobody. Its use is counted, and given to no one. */
type OwnerOf<Owner> = (process: DeviceProcess) => Owner | undefined;

interface Use {
  pids: number[];
  memoryBytes?: number;
  compute?: number;
  /** Its busiest engine: a video job draws power without any compute. */
  any?: number;
}

/** Activity up to this ratio that no process reports as its own is taken for noise. */
const IDLE = 0.02;

function usesOf<Owner>(slot: Slot, ownerOf: OwnerOf<Owner>): Map<Owner | undefined, Use> {
  const uses = new Map<Owner | undefined, Use>();
  for (const process of slot.processes ?? []) {
    const { utilization, encoderUtilization = 0, decoderUtilization = 0 } = process;
    const owner = ownerOf(process);
    const use = uses.get(owner) ?? { pids: [] };
    uses.set(owner, use);
    use.pids.push(process.pid);
    use.memoryBytes = plus(use.memoryBytes, process.memoryBytes);
    if (utilization === undefined) continue;
    use.compute = plus(use.compute, utilization);
    use.any = plus(use.any, Math.max(utilization, encoderUtilization, decoderUtilization));
  }
  return uses;
}

/** One user's fraction of a slot. Activity beyond what all processes report stays unattributed. */
function fractionOf(own: number | undefined, all: number, slotActive = 0): number | undefined {
  if (own === undefined) return undefined;
  if (all === 0) return slotActive > IDLE ? undefined : 0;
  return own / Math.max(all, slotActive);
}

/** Each slot's fraction of the card's power. */
function powerFractions(slots: readonly Slot[], users: readonly ReadonlyMap<unknown, Use>[]): (number | undefined)[] {
  if (slots.length === 1) return [1];
  let active = 0;
  let measured = true;
  for (const { activeRatio, processes } of slots) {
    active += activeRatio ?? 0;
    if (activeRatio === undefined && processes?.length !== 0) measured = false;
  }
  if (measured && active > 0) return slots.map(({ activeRatio = 0 }) => activeRatio / active);
  const owners = new Set(users.flatMap((uses) => [...uses.keys()]));
  const accounted = slots.every(({ processes, activeRatio }) => processes && (processes.length > 0 || !activeRatio));
  if (owners.size !== 1 || !accounted) return slots.map(() => (measured ? 0 : undefined));
  const occupied = users.filter((uses) => uses.size > 0).length;
  return slots.map(() => 1 / occupied);
}

/** Divides the cards among owners. The fractions of a slot, and of a card, never add up to more than 1. */
export function split<Owner>(cards: readonly Card[], ownerOf: OwnerOf<Owner>): Map<Owner, Part[]> {
  const parts = new Map<Owner, Part[]>();
  for (const card of cards) {
    const users = card.slots.map((slot) => usesOf(slot, ownerOf));
    const ofCard = powerFractions(card.slots, users);
    users.forEach((uses, position) => {
      const slot = card.slots[position];
      if (!slot) return;
      let compute = 0;
      let any = 0;
      for (const use of uses.values()) {
        compute += use.compute ?? 0;
        any += use.any ?? 0;
      }
      for (const [owner, use] of uses) {
        if (owner === undefined) continue;
        const sole = uses.size === 1;
        const active = sole ? 1 : fractionOf(use.compute, compute, slot.activeRatio);
        const power = times(ofCard[position], sole ? 1 : fractionOf(use.any, any, slot.activeRatio));
        const own = parts.get(owner) ?? [];
        parts.set(owner, own);
        own.push({
          uuid: slot.uuid,
          pids: use.pids,
          memoryBytes: use.memoryBytes,
          activeRatio: times(slot.activeRatio, active),
          activeSeconds: times(slot.activeSeconds, active),
          powerWatts: times(card.powerWatts, power),
          energyJoules: times(card.energyJoules, power),
        });
      }
    });
  }
  return parts;
}

/** The sum of parts, under the `uuid` of the first. */
export function together(first: Part, second: Part): Part {
  return {
    uuid: first.uuid,
    pids: first.pids.concat(second.pids),
    memoryBytes: plus(first.memoryBytes, second.memoryBytes),
    activeRatio: plus(first.activeRatio, second.activeRatio),
    activeSeconds: plus(first.activeSeconds, second.activeSeconds),
    powerWatts: plus(first.powerWatts, second.powerWatts),
    energyJoules: plus(first.energyJoules, second.energyJoules),
  };
}
