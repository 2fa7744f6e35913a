import { larger } from "./mean.ts";
import type { Presence } from "./presence.ts";

export interface Moment {
  /** `Snapshot.at`. */
  at: number;
  /** By device UUID. */
  devices: Map<string, Pick<Presence, "memoryBytes" | "activeRatio" | "powerWatts" | "lanes">>;
}

const MAX_MOMENTS = 1000;

/** The course of a job for plots. A long job is thinned out, but its peaks of memory stay. */
export class Timeline {
  #moments: Moment[] = [];
  #stepMs = 0;

  get moments(): readonly Moment[] {
    return this.#moments;
  }

  add(at: number, presences: ReadonlyMap<string, Presence>): void {
    const devices: Moment["devices"] = new Map();
    for (const [uuid, { memoryBytes, activeRatio, powerWatts, lanes }] of presences) {
      devices.set(uuid, { memoryBytes, activeRatio, powerWatts, lanes });
    }
    this.#append({ at, devices });
    if (this.#moments.length <= MAX_MOMENTS) return;
    const all = this.#moments;
    this.#stepMs = (2 * (at - (all[0]?.at ?? at))) / MAX_MOMENTS;
    this.#moments = [];
    for (const moment of all) this.#append(moment);
  }

  #append(moment: Moment): void {
    const last = this.#moments.at(-1);
    if (!last || moment.at - last.at >= this.#stepMs) {
      this.#moments.push(moment);
      return;
    }
    for (const [uuid, readings] of moment.devices) {
      const kept = last.devices.get(uuid) ?? readings;
      last.devices.set(uuid, { ...kept, memoryBytes: larger(kept.memoryBytes, readings.memoryBytes) });
    }
  }
}
