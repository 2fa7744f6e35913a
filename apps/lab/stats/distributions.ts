import { gammaln } from "simple-statistics";

/** The two-sided 95% point of the normal distribution. */
export const Z_95 = 1.959963984540054;

/** P(Z > z), to full relative precision: the library's error function loses the tails, where p-values live. */
export function normalTail(z: number): number {
  if (z < 0) return 1 - normalTail(-z);
  const density = Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
  if (z < 3) {
    let series = 0;
    for (let term = z, odd = 1; term > 1e-17; odd += 2, term *= (z * z) / odd) series += term;
    return 0.5 - density * series;
  }
  let fraction = z;
  for (let depth = 100; depth > 0; depth--) fraction = z + depth / fraction;
  return density / fraction;
}

/** P(|T| < t) for whole degrees of freedom (Abramowitz and Stegun, 26.7.3 and 26.7.4). */
function studentMass(t: number, degrees: number): number {
  const angle = Math.atan(t / Math.sqrt(degrees));
  const odd = degrees % 2;
  let series = 0;
  for (let power = odd, term = Math.cos(angle) ** odd; power <= degrees - 2; power += 2) {
    series += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  return odd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series;
}

/** The two-sided 95% point of Student's t. */
export function student95(degrees: number): number {
  let [low, high] = [Z_95, 13];
  while (high - low > 1e-10) {
    const middle = (low + high) / 2;
    if (studentMass(middle, degrees) < 0.95) low = middle;
    else high = middle;
  }
  return low;
}

/** The smallest k with P(X ≤ k) ≥ `probability`, for X ~ Binomial(trials, chance). */
export function binomialQuantile(probability: number, trials: number, chance: number): number {
  let total = 0;
  for (let k = 0; k < trials; k++) {
    const ways = gammaln(trials + 1) - gammaln(k + 1) - gammaln(trials - k + 1);
    total += Math.exp(ways + k * Math.log(chance) + (trials - k) * Math.log1p(-chance));
    if (total >= probability) return k;
  }
  return trials;
}
