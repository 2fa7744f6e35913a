import type { Histogram } from "../../../model/engine.ts";
import type { HistogramPart, Rule } from "./rules.ts";
import { QUEUES } from "./tables/table.ts";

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
    if (!isAmount(count) || buckets.size > MAX_BUCKETS) return undefined;
    const cumulative = [...counts, count].every((value, index) => value >= (counts[index - 1] ?? 0));
    return cumulative ? { bounds, counts, count, sum: isAmount(this.#sum) ? this.#sum : undefined } : undefined;
  }
}

function isAmount(value: number | undefined): value is number {
  return value !== undefined && value >= 0 && value <= Number.MAX_SAFE_INTEGER;
}

function addHistograms(a: Histogram | undefined, b: Histogram | undefined): Histogram | undefined {
  if (!a || !b || a.bounds.join() !== b.bounds.join()) return undefined;
  return {
    bounds: a.bounds,
    counts: a.counts.map((count, index) => count + (b.counts[index] ?? 0)),
    count: a.count + b.count,
    sum: a.sum === undefined || b.sum === undefined ? undefined : a.sum + b.sum,
  };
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
  readonly #parts = new Map<string, { detail: boolean; replicas: Map<string, Series> }>();

  constructor(rule: Rule) {
    this.rule = rule;
  }

  seriesAt({ part, replica, detail }: Place): Series {
    const found = this.#parts.get(part) ?? { detail, replicas: new Map<string, Series>() };
    const series = found.replicas.get(replica) ?? new Series();
    this.#parts.set(part, found);
    found.replicas.set(replica, series);
    return series;
  }

  /** A sum that lacks a part is absent. */
  value(): number | undefined {
    const parts = [...this.#parts.values()];
    const totals = parts.filter(({ detail }) => !detail);
    const largest = (a: number, b: number | undefined): number => (isAmount(b) && !(a >= b) ? b : a);
    const values = (totals.length > 0 ? totals : parts).map(({ replicas }) =>
      [...replicas.values()].map(({ value }) => value).reduce<number>(largest, Number.NaN),
    );
    const adds = this.rule.kind === "counter" || QUEUES.some((queue) => queue === this.rule.figure);
    const value = adds ? values.reduce((a, b) => a + b, 0) : values.reduce(largest, Number.NaN);
    return isAmount(value) ? value : undefined;
  }

  histogram(): Histogram | undefined {
    const fullest = (a: Histogram | undefined, b: Histogram | undefined): Histogram | undefined =>
      a && (!b || a.count >= b.count) ? a : b;
    return [...this.#parts.values()]
      .map(({ replicas }) => [...replicas.values()].map((series) => series.histogram()).reduce(fullest))
      .reduce(addHistograms);
  }
}
