import { max, min } from "simple-statistics";

export interface Scale {
  /** From a value to its pixel; values off the axis are put at its end. */
  at(value: number): number;
  ticks: number[];
}

type Pixels = readonly [from: number, to: number];

function scaleOf(ticks: number[], [low, high]: Pixels, [from, to]: Pixels, warp: (value: number) => number): Scale {
  const share = (value: number): number =>
    (warp(Math.min(Math.max(value, low), high)) - warp(low)) / (warp(high) - warp(low));
  return { ticks, at: (value) => Math.round(10 * (from + share(value) * (to - from))) / 10 };
}

/** An axis that takes in 0 and all `values`, and ends on round figures. */
export function linearScale(values: readonly number[], pixels: Pixels): Scale {
  const [least, most] = [min([0, ...values]), max([0, ...values])];
  const rough = Math.max(most - least, 1e-6) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough * 0.999) ?? 10);
  const first = Math.floor(least / step);
  const last = Math.max(first + 1, Math.ceil(most / step - 1e-9));
  const ticks = Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
  return scaleOf(ticks, [first * step, last * step], pixels, (value) => value);
}

/** Ticks at powers of `base`. It is linear where the values span too little for that. */
export function logScale(values: readonly number[], pixels: Pixels, base: number): Scale {
  const positive = values.filter((value) => value > 0);
  if (positive.length === 0 || max(positive) < 8 * min(positive)) return linearScale(values, pixels);
  const exponent = (value: number): number => Math.log(value) / Math.log(base);
  const [first, last] = [Math.floor(exponent(min(positive)) + 1e-9), Math.ceil(exponent(max(positive)) - 1e-9)];
  const ticks = Array.from({ length: last - first + 1 }, (_, at) => base ** (first + at));
  const stride = Math.ceil(ticks.length / 9);
  return scaleOf(
    ticks.filter((_, at) => at % stride === 0),
    [base ** first, base ** last],
    pixels,
    Math.log,
  );
}
