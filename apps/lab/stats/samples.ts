import { mean, quantile } from "simple-statistics";
import { binomialQuantile } from "./distributions.ts";
import type { Estimate } from "./estimate.ts";

export function ascending(values: readonly number[]): number[] {
  return [...values].sort((a, b) => a - b);
}

/** The number of `sorted` below `value`, with half of those equal to it. */
export function placement(sorted: readonly number[], value: number): number {
  const count = (before: (other: number) => boolean): number => {
    let low = 0;
    let high = sorted.length;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (before(sorted[middle] ?? 0)) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return (count((other) => other < value) + count((other) => other <= value)) / 2;
}

const MAX_LAG = 500;

/**
 * How many neighbouring samples are worth one independent sample: requests that share a queue or a batch are slow
 * together. Autocorrelations count for as long as they stand out from chance.
 */
export function dependence(series: readonly number[]): number {
  const count = series.length;
  if (count < 8) return 1;
  const centre = mean([...series]);
  const offsets = series.map((value) => value - centre);
  const covariance = (lag: number): number =>
    offsets.reduce((total, offset, at) => total + offset * (offsets[at + lag] ?? 0), 0);
  const variance = covariance(0);
  if (variance < 1e-12) return 1;
  let factor = 1;
  for (let lag = 1; lag <= Math.min(count / 2, MAX_LAG); lag++) {
    const correlation = covariance(lag) / variance;
    if (correlation < (lag === 1 ? 2 / Math.sqrt(count) : 0.05)) break;
    factor += 2 * correlation;
  }
  return factor;
}

/** A quantile of samples in time order, with a distribution-free interval between two order statistics. */
export function quantileOf(series: readonly number[], share: number): Estimate | undefined {
  if (series.length === 0) return undefined;
  const sorted = ascending(series);
  const value = quantile(sorted, share);
  const independent = Math.ceil(series.length / dependence(series.map((sample) => Number(sample > value))));
  const scale = series.length / independent;
  const low = sorted[Math.floor(binomialQuantile(0.025, independent, share) * scale) - 1];
  const high = sorted[Math.ceil(binomialQuantile(0.975, independent, share) * scale)];
  return { value, low, high };
}

/** The positions of samples more than three interquartile ranges outside the quartiles, and 10% from the median. */
export function outliersOf(values: readonly number[]): number[] {
  if (values.length < 8) return [];
  const [lower = 0, median = 0, upper = 0] = quantile([...values], [0.25, 0.5, 0.75]);
  const reach = 3 * (upper - lower);
  const least = Math.min(lower - reach, 0.9 * median);
  const most = Math.max(upper + reach, 1.1 * median);
  return values.flatMap((value, at) => (value < least || value > most ? [at] : []));
}

/** The first and the last third. */
export function ends<T>(series: readonly T[]): [early: T[], late: T[]] {
  const third = Math.floor(series.length / 3);
  return [series.slice(0, third), series.slice(series.length - third)];
}
