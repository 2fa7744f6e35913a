import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { ownersOf } from "./owners.ts";

/** The number of each job's or workload's colour, by its id. */
export type Colours = ReadonlyMap<string, number>;

/** An owner keeps its colour for as long as it runs, and a new one takes the first that is free. */
export function coloursOf(snapshot: Snapshot, before: Colours = new Map()): Colours {
  const ids = new Set(ownersOf(snapshot).map(({ id }) => id));
  const colours = new Map([...before].filter(([id]) => ids.has(id)));
  const taken = new Set(colours.values());
  let next = 0;
  for (const id of ids) {
    if (colours.has(id)) continue;
    while (taken.has(next)) next++;
    colours.set(id, next++);
  }
  return colours;
}
