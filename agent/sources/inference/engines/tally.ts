import type { Histogram } from "../../../model/engine.ts";
import { isCount, type Term } from "./amounts.ts";
import type { HistogramPart, Rule } from "./rules.ts";

export const MAX_BUCKETS = 128;

/** One series of a gauge or counter, or all the series of one histogram. */
export class Series {
  value: number | undefined;
  #sum: number | undefined;
  #buckets: Map<number, number> | undefined;

  /** A line that repeats an earlier one is ignored, as Prometheus does. */
  add(part: HistogramPart | undefined, value: number, bound: number): void {
    if (part === "sum") this.#sum ??= value;
    else if (part !== "bucket") this.value ??= value;
    else {
      this.#buckets ??= new Map();
      if (!this.#buckets.has(bound) && this.#buckets.size <= MAX_BUCKETS) this.#buckets.set(bound, value);
    }
  }

  /** `undefined` unless the buckets are cumulative counts. */
  histogram(): Histogram | undefined {
    const buckets = this.#buckets ?? new Map<number, number>();
    const bounds = [...buckets.keys()].filter(Number.isFinite).sort((a, b) => a - b);
    const counts = bounds.map((bound) => buckets.get(bound) ?? Number.NaN);
    const count = buckets.get(Infinity) ?? this.value;
    if (!isCount(count) || buckets.size > MAX_BUCKETS) return undefined;
    const cumulative = [...counts, count].every((value, index) => value >= (counts[index - 1] ?? 0));
    return cumulative ? { bounds, counts, count, sum: isCount(this.#sum) ? this.#sum : undefined } : undefined;
  }
}

/** Where a series stands among those of its figure. */
export interface Place {
  /** Series of different parts add up. */
  part: string;
  /** Series of one part repeat each other, and the largest counts. */
  replica: string;
  /** It has a value for the table's `totalLabel`, so a series without one would include it. */
  detail: boolean;
}

/** The series that one rule found for one model and rank. */
export class Tally {
  readonly rule: Rule;
  readonly #found = new Map<string, { place: Place; series: Series }>();

  constructor(rule: Rule) {
    this.rule = rule;
  }

  seriesAt(place: Place): Series {
    const key = `${place.part} ${place.replica}`;
    const found = this.#found.get(key) ?? { place, series: new Series() };
    this.#found.set(key, found);
    return found.series;
  }

  /** By their labels. Where the engine reports a total beside its details, only the total. */
  terms(): Map<string, Term> {
    const hasTotal = [...this.#found.values()].some(({ place }) => !place.detail);
    const terms = new Map<string, Term>();
    for (const [key, { place, series }] of this.#found) {
      if (hasTotal && place.detail) continue;
      const value = isCount(series.value) ? series.value : undefined;
      const amount = this.rule.kind === "histogram" ? series.histogram() : value;
      terms.set(key, { part: place.part, amount });
    }
    return terms;
  }
}
