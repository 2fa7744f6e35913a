import type { Histogram } from "../../../model/engine.ts";

/** What one series holds. */
export type Amount = number | Histogram;

/** One series of a figure. */
export interface Term {
  /** Terms of different parts add up. Terms of one part repeat each other, and the largest counts. */
  part: string;
  /** Absent when the series has no usable value. */
  amount: Amount | undefined;
}

export function isCount(value: number | undefined): value is number {
  return value !== undefined && value >= 0 && value <= Number.MAX_SAFE_INTEGER;
}

export function sizeOf(amount: Amount): number {
  return typeof amount === "number" ? amount : amount.count;
}

/** Absent when one of them is, and for histograms with different buckets. */
export function added(a: Amount | undefined, b: Amount | undefined): Amount | undefined {
  if (typeof a === "number" && typeof b === "number") return a + b;
  if (typeof a !== "object" || typeof b !== "object" || a.bounds.join() !== b.bounds.join()) return undefined;
  return {
    bounds: a.bounds,
    counts: a.counts.map((count, index) => count + (b.counts[index] ?? 0)),
    count: a.count + b.count,
    sum: a.sum === undefined || b.sum === undefined ? undefined : a.sum + b.sum,
  };
}

function larger(a: Amount | undefined, b: Amount | undefined): Amount | undefined {
  if (a === undefined || b === undefined) return a ?? b;
  return sizeOf(a) >= sizeOf(b) ? a : b;
}

/** A sum that lacks a part is absent, because it would look like a counter that was reset. */
export function sumOf(terms: Iterable<Term>): Amount | undefined {
  const parts = new Map<string, Amount | undefined>();
  for (const { part, amount } of terms) parts.set(part, larger(parts.get(part), amount));
  const sum = parts.size > 0 ? [...parts.values()].reduce(added) : undefined;
  return sum !== undefined && isCount(sizeOf(sum)) ? sum : undefined;
}

export function largestOf(terms: Iterable<Term>): Amount | undefined {
  let largest: Amount | undefined;
  for (const { amount } of terms) largest = larger(largest, amount);
  return largest;
}
