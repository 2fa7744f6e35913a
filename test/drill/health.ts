// The invariants that depend on the faults: who must report, who must not, and who must be back.
import { type Scrape, seconds, type Violation } from "./checks.ts";
import { CURRENT_MS, type Limits } from "./limits.ts";

type Wanted = [name: string, labels: Record<string, string>, value?: number];

/** Something that can fail by itself: a device, its lanes, an engine, a source. */
export interface Part {
  name: string;
  /** It reports when all of these are in a scrape. */
  series: Wanted[];
  /** This one is there whatever happens. */
  listed?: Wanted;
}

export interface Trouble {
  /** Names of the parts that may be missing. */
  touches: string[];
  /** Names of the parts that cannot be read, and so must be missing. */
  blinds?: string[];
  from: number;
  /** When the fault began to be undone, and when that was done. */
  blindedTo?: number;
  to?: number;
}

/** A call that began under a fault can fail this long after the fault's end. */
const AFTERMATH_MS = 9000;

export class Health {
  readonly troubles: Trouble[] = [];
  /** How often a healthy part was seen to report, and a blinded one not to. */
  readonly checked = { healthy: 0, blinded: 0 };
  /** For each part, the longest time from the end of its faults to its return. */
  readonly slowestRecovery = new Map<string, number>();
  readonly #parts: Part[];
  readonly #limits: Limits;
  /** When each part last reported beyond the reach of any fault. */
  readonly #soundAt = new Map<string, number>();
  readonly #missingAt = new Map<string, number>();
  readonly #overdue = new Set<string>();

  constructor(parts: Part[], limits: Limits, startedAt: number) {
    this.#parts = parts;
    this.#limits = limits;
    // The agent's start is the first thing to recover from.
    this.troubles.push({ touches: parts.map(({ name }) => name), from: startedAt, to: startedAt - AFTERMATH_MS });
  }

  /** Whether every part is back from its last fault, or has been reported for staying away. */
  get settled() {
    return this.#parts.every(({ name }) => this.#overdue.has(name) || !this.#recovering(name, Infinity));
  }

  /** Scrapes must be given in order. */
  check(scrape: Scrape): Violation[] {
    if (scrape.failure) return [];
    const has = ([name, labels, value]: Wanted) =>
      scrape.series.some(
        (one) =>
          one.name === name &&
          one.value === (value ?? one.value) &&
          Object.entries(labels).every(([label, text]) => one.labels[label] === text),
      );
    return this.#parts.flatMap(({ name, series, listed }): Violation[] => {
      if (listed && this.#soundAt.has(name) && !has(listed))
        return [{ invariant: "healthy part missing", detail: `${name} is no longer listed` }];
      if (this.#isBlinded(name, scrape)) {
        this.checked.blinded++;
        const shown = series.find(has);
        if (shown) return [{ invariant: "stale value", detail: `${name} cannot be read, yet has ${shown[0]}` }];
      }
      const lacking = series.find((wanted) => !has(wanted));
      return lacking ? this.#missing(name, `${name} lacks ${lacking[0]}`, scrape) : this.#reporting(name, scrape);
    });
  }

  #isBlinded(name: string, { start, end }: Scrape) {
    const since = start - CURRENT_MS - this.#limits.slackMs;
    return this.troubles.some(
      ({ blinds, from, blindedTo = Infinity }) => blinds?.includes(name) && from < since && blindedTo > end,
    );
  }

  /** The end of the part's last fault before `at`, which is `Infinity` while one lasts. */
  #healedAt(name: string, at: number) {
    const own = this.troubles.filter(({ touches, from }) => from <= at && touches.includes(name));
    return Math.max(...own.map(({ to = Infinity }) => to));
  }

  #recovering(name: string, at: number) {
    return (this.#soundAt.get(name) ?? -Infinity) < this.#healedAt(name, at);
  }

  #reporting(name: string, { start, end }: Scrape): Violation[] {
    const healedAt = this.#healedAt(name, end);
    if (start < healedAt + AFTERMATH_MS) return [];
    if (!this.#recovering(name, end)) this.checked.healthy++;
    else if (this.#soundAt.has(name)) {
      const tookMs = Math.max(0, (this.#missingAt.get(name) ?? 0) - healedAt);
      this.slowestRecovery.set(name, Math.max(tookMs, this.slowestRecovery.get(name) ?? 0));
    }
    this.#soundAt.set(name, start);
    this.#overdue.delete(name);
    return [];
  }

  #missing(name: string, detail: string, { start, end }: Scrape): Violation[] {
    this.#missingAt.set(name, start);
    if (!this.#recovering(name, end)) {
      const goneMs = start - this.#soundAt.get(name)!;
      return goneMs > this.#limits.patienceMs ? [{ invariant: "healthy part missing", detail }] : [];
    }
    const sinceMs = start - this.#healedAt(name, end);
    if (sinceMs <= this.#limits.recoveryMs || this.#overdue.has(name)) return [];
    this.#overdue.add(name);
    return [{ invariant: "no recovery", detail: `${detail}, ${seconds(sinceMs)} after its last fault` }];
  }
}
