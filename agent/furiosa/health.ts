import type { Clock } from "../core/clock.ts";
import { readAttribute } from "../tools/sysfs.ts";
import type { Card } from "./parse.ts";

const SILENCE_MS = 8000;

/** Where the driver keeps a card's attributes. */
export function folderOf({ legacy, device }: Card, sysRoot: string): string {
  return `${sysRoot}/class/${legacy ? `npu_mgmt/${device}_mgmt` : `rngd_mgmt/rngd!${device}mgmt`}`;
}

/** Why the driver takes a card for dead, if it does. `furiosactl`, and `furiosa-smi` from 2026.4, do not say. */
export function driverHealth(sysRoot: string, clock: Clock): (card: Card) => Promise<string | undefined> {
  const beats = new Map<string, { beat?: string; movedAt?: number }>();
  return async (card) => {
    const folder = folderOf(card, sysRoot);
    if (card.legacy)
      return (await readAttribute(`${folder}/alive`)) === "0" ? "its driver says it is not alive" : undefined;
    const beat = await readAttribute(`${folder}/heartbeat`);
    const before = beats.get(folder);
    // Only a heartbeat that has been seen to move can be said to have stopped.
    const moved = before?.beat !== undefined && beat !== before.beat;
    const movedAt = moved ? clock.now() : before?.movedAt;
    beats.set(folder, beat === undefined ? {} : { beat, movedAt });
    const stopped = beat !== undefined && movedAt !== undefined && clock.now() - movedAt >= SILENCE_MS;
    return stopped ? "its firmware's heartbeat has stopped" : undefined;
  };
}
