import { type Amount, added, sizeOf, sumOf, type Term } from "./amounts.ts";

/** Of each counter, this many series that have gone away are remembered one by one, in case they come back. */
export const MAX_DEPARTED_SERIES = 256;
const LONG_DEPARTED = "long departed";

interface Remembered {
  part: string;
  /** As the engine last reported it. */
  reported: Amount;
  /** What it had counted before it last started again. */
  earlier?: Amount;
}

function termOf({ part, reported, earlier }: Remembered): Term {
  return { part, amount: earlier === undefined ? reported : added(earlier, reported) };
}

/**
 * The engine has started again if some series has fallen, and none that had counted something has kept its count.
 * A series that is only missing proves nothing, since it may come back with all that it had.
 */
function hasRestarted(before: ReadonlyMap<string, Remembered>, terms: ReadonlyMap<string, Term>): boolean {
  let hasFallen = false;
  for (const [key, { amount }] of terms) {
    const size = sizeOf(before.get(key)?.reported ?? 0);
    if (size === 0 || amount === undefined) continue;
    if (sizeOf(amount) >= size) return false;
    hasFallen = true;
  }
  return hasFallen;
}

/** Joins the departed series into one when there are too many. Their sum stays the same. */
function compact(series: Map<string, Remembered>, present: ReadonlyMap<string, Term>): void {
  if (series.size - present.size <= MAX_DEPARTED_SERIES) return;
  const departed = [...series].filter(([key]) => !present.has(key));
  const reported = sumOf(departed.map(([, one]) => termOf(one)));
  for (const [key] of departed) series.delete(key);
  if (reported !== undefined) series.set(LONG_DEPARTED, { part: LONG_DEPARTED, reported });
}

/**
 * Adds up the series of one endpoint's counters so that a sum falls only when the whole engine starts again. If it fell
 * because one label set went away, Prometheus would take that for a restart and count all the rest a second time.
 */
export class SteadySums {
  #before = new Map<string, Map<string, Remembered>>();
  #now = new Map<string, Map<string, Remembered>>();

  /** Begins a reading. A counter that the last reading did not have is forgotten. */
  begin(): void {
    this.#before = this.#now;
    this.#now = new Map();
  }

  /** `terms` are the counter's series in this reading, by their labels. */
  sum(counter: string, terms: ReadonlyMap<string, Term>): Amount | undefined {
    const before = this.#before.get(counter);
    const series = before && !hasRestarted(before, terms) ? before : new Map<string, Remembered>();
    const unusable: Term[] = [];
    for (const [key, { part, amount }] of terms) {
      const last = series.get(key);
      if (amount === undefined) {
        unusable.push({ part, amount });
      } else if (last && sizeOf(amount) < sizeOf(last.reported)) {
        series.set(key, { part, reported: amount, earlier: termOf(last).amount });
      } else {
        series.set(key, { part, reported: amount, earlier: last?.earlier });
      }
    }
    compact(series, terms);
    const sum = sumOf([...unusable, ...Array.from(series.values(), termOf)]);
    // Histograms whose buckets have changed never add up again, so a sum that fails starts afresh next time.
    if (sum !== undefined || unusable.length > 0) this.#now.set(counter, series);
    return sum;
  }
}
