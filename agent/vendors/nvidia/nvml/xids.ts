import type { Clock } from "../../../../common/clock.ts";
import type { XidEvent } from "../../../model/device.ts";
import { LIMITS } from "./messages.ts";

const KEPT_EVENTS = 32;

/** One GPU's XIDs. Its objects are replaced and never changed, since snapshots keep them. */
export class XidLog {
  counts: Record<string, number> = {};
  lastSeen: Record<string, number> | undefined;
  events: XidEvent[] | undefined;
  /** While two processes watch a GPU both get each event, so each has its own tally and the highest one holds. */
  readonly #tallies = new WeakMap<object, Record<string, number>>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  watchedBy(watcher: object): void {
    this.#tallies.set(watcher, { ...this.counts });
  }

  /** Returns whether there was room for every code. */
  add(watcher: object, counts: Record<string, number>): boolean {
    const tally = this.#tallies.get(watcher) ?? {};
    for (const [xid, count] of Object.entries(counts)) {
      const known = this.counts[xid];
      if (known === undefined && Object.keys(this.counts).length >= LIMITS.xidCodes) continue;
      const total = (tally[xid] ?? 0) + count;
      tally[xid] = total;
      if (total <= (known ?? 0)) continue;
      this.#addEvents(Number(xid), total - (known ?? 0));
      this.counts = { ...this.counts, [xid]: total };
      this.lastSeen = { ...this.lastSeen, [xid]: this.#clock.wall() };
    }
    return Object.keys(counts).every((xid) => xid in this.counts);
  }

  #addEvents(xid: number, count: number): void {
    const earlier = this.events ?? [];
    const kept = Math.min(count, KEPT_EVENTS);
    const firstKept = (earlier.at(-1)?.sequence ?? 0) + count - kept + 1;
    const time = this.#clock.wall();
    const added = Array.from({ length: kept }, (_, place) => ({ xid, time, sequence: firstKept + place }));
    this.events = [...earlier, ...added].slice(-KEPT_EVENTS);
  }
}
