import binomialQuantileOf from "@stdlib/stats-base-dists-binomial-quantile";
import normalCdf from "@stdlib/stats-base-dists-normal-cdf";
import studentQuantile from "@stdlib/stats-base-dists-t-quantile";

/** The two-sided 95% point of the normal distribution. */
export const Z_95 = 1.959963984540054;

/** P(Z > z). It is taken from the lower tail, because subtracting from 1 would round small p-values to 0. */
export function normalTail(z: number): number {
  return normalCdf(-z, 0, 1);
}

/** The two-sided 95% point of Student's t. */
export function student95(degrees: number): number {
  return studentQuantile(0.975, degrees);
}

/** The smallest k with P(X ≤ k) ≥ `probability`, for X ~ Binomial(trials, chance). */
export function binomialQuantile(probability: number, trials: number, chance: number): number {
  return binomialQuantileOf(probability, trials, chance);
}
