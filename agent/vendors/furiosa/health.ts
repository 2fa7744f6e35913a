import type { Clock } from "../../../common/clock.ts";
import { readAttribute } from "../../access/tools/sysfs.ts";
import type { Card } from "./parse.ts";

const SILENCE_MS = 6000;
/** Reading eight cards' attributes costs as much as starting the tool. */
const BEAT_EVERY_MS = 1900;

/** Where the driver keeps a card's attributes. */
export function folderOf({ legacy, device }: Card, sysRoot: string): string {
  return `${sysRoot}/class/${legacy ? `npu_mgmt/${device}_mgmt` : `rngd_mgmt/rngd!${device}mgmt`}`;
}

/** Why the driver takes a card for dead, if it does. `furiosactl`, and `furiosa-smi` from 2026.4, do not say. */
export function driverHealth(sysRoot: string, clock: Clock): (card: Card) => Promise<string | undefined> {
  const beats = new Map<string, { beat?: string; readAt: number; movedAt?: number }>();
  return async (card) => {
    const folder = folderOf(card, sysRoot);
    if (card.legacy)
      return (await readAttribute(`${folder}/alive`)) === "0" ? "its driver says it is not alive" : undefined;
    let last = beats.get(folder);
    if (!last || clock.now() - last.readAt >= BEAT_EVERY_MS) {
      const readAt = clock.now();
      const beat = await readAttribute(`${folder}/heartbeat`);
      // Only a heartbeat that has been seen to move can be said to have stopped.
      const moved = last?.beat !== undefined && beat !== last.beat;
      last = { beat, readAt, movedAt: beat === undefined ? undefined : moved ? readAt : last?.movedAt };
      beats.set(folder, last);
    }
    const stopped = last.movedAt !== undefined && last.readAt - last.movedAt >= SILENCE_MS;
    return stopped ? "its firmware's heartbeat has stopped" : undefined;
  };
}
