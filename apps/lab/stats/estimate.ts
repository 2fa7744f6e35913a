import { mean, sampleStandardDeviation, sum } from "simple-statistics";
import { student95, Z_95 } from "./distributions.ts";

/** A value with its 95% confidence interval. A bound is missing when the samples are too few to give one. */
export interface Estimate {
  value: number;
  low?: number;
  high?: number;
}

export function meanOf(values: readonly number[]): Estimate | undefined {
  if (values.length === 0) return undefined;
  const value = mean([...values]);
  if (values.length < 2) return { value };
  const margin = (student95(values.length - 1) * sampleStandardDeviation([...values])) / Math.sqrt(values.length);
  return { value, low: value - margin, high: value + margin };
}

/** Wilson's score interval. */
export function shareOf(hits: number, trials: number): Estimate {
  const value = hits / trials;
  const weight = Z_95 ** 2 / trials;
  const margin = Math.sqrt(weight * value * (1 - value) + weight ** 2 / 4);
  const bound = (sign: number): number => (value + weight / 2 + sign * margin) / (1 + weight);
  return { value, low: Math.max(0, bound(-1)), high: Math.min(1, bound(1)) };
}

export type Term = readonly [weight: number, estimate: Estimate];

/** A weighted sum of independent estimates, with its interval recovered from theirs (Zou and Donner's MOVER). */
export function combine(terms: readonly Term[]): Estimate {
  const value = sum(terms.map(([weight, estimate]) => weight * estimate.value));
  const bound = (sign: number): number | undefined => {
    const reaches = terms.map(([weight, { value, low, high }]) =>
      weight === 0 ? 0 : weight * (((weight * sign > 0 ? high : low) ?? Number.NaN) - value),
    );
    return reaches.some(Number.isNaN) ? undefined : value + sign * Math.hypot(...reaches);
  };
  return { value, low: bound(-1), high: bound(1) };
}

export function difference(minuend: Estimate, subtrahend: Estimate): Estimate {
  return combine([
    [1, minuend],
    [-1, subtrahend],
  ]);
}

function mapped({ value, low, high }: Estimate, increasing: (value: number) => number): Estimate {
  const bound = (at: number | undefined): number | undefined =>
    at !== undefined && Number.isFinite(increasing(at)) ? increasing(at) : undefined;
  return { value: increasing(value), low: bound(low), high: bound(high) };
}

export function ratio(numerator: Estimate, denominator: Estimate): Estimate | undefined {
  if (numerator.value <= 0 || denominator.value <= 0) return undefined;
  return mapped(difference(mapped(numerator, Math.log), mapped(denominator, Math.log)), Math.exp);
}

export function excludesZero({ low, high }: Estimate): boolean {
  return (low !== undefined && low > 0) || (high !== undefined && high < 0);
}
