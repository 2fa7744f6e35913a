import { formatIn, type Unit } from "../units.ts";

/** Something measured over a window of time. */
export interface Series {
  label: string;
  unit: Unit;
  now: number | undefined;
  /** Visits the samples, oldest first, with their age in milliseconds. An absent value is NaN. */
  each(visit: (value: number, ageMs: number) => void): void;
}

export interface Scale {
  low: number;
  high: number;
}

const STEPS = [1, 1.5, 2, 3, 4, 5, 6, 8, 10];

/** The next round figure, counted in multiples of `base`. */
function roundedUp(value: number, base: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(value / base)) * base;
  return (STEPS.find((step) => step * magnitude >= value) ?? 10) * magnitude;
}

/** A range that starts at 0 or below and holds every reading of these series, which have one unit. */
export function scaleOf(series: readonly Series[]): Scale {
  const unit = series[0]?.unit;
  if (unit === "ratio") return { low: 0, high: 1 };
  let low = 0;
  let high = unit === "celsius" ? 100 : 0;
  for (const one of series) {
    one.each((value) => {
      if (value < low) low = value;
      if (value > high) high = value;
    });
  }
  // Sizes are shown in KiB, MiB and so on, so that is what their limit should be round in.
  const binary = unit?.startsWith("bytes") ? 1024 ** Math.floor(Math.log2(Math.max(1, high)) / 10) : 1;
  const top = high > 0 ? roundedUp(high, binary) : 1;
  return { low: low < 0 ? -roundedUp(-low, 1) : 0, high: binary > 1 && top >= 1000 * binary ? 1024 * binary : top };
}

const TRAILING_ZEROS = /\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)/;

/** `0–800 W`. */
export function scaleText(unit: Unit, { low, high }: Scale): string {
  const round = (value: number): string => formatIn(unit, value).replace(TRAILING_ZEROS, "$1");
  return low < 0 ? `${round(low)} to ${round(high)}` : `0–${round(high)}`;
}
