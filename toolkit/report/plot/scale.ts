import { formatBytes, formatNumber, formatSeconds } from "../../../common/text/format.ts";
import type { Axis } from "./model.ts";

export interface Scale {
  /** From a value to its pixel. A value off the axis is put at its end. */
  at(value: number): number;
  ticks: number[];
  format(value: number): string;
}

export type Span = readonly [from: number, to: number];

const LINEAR_STEPS = 5;
const MAX_LOG_TICKS = 9;
/** Values that are within this factor of each other read better on a linear axis. */
const LEAST_LOG_FACTOR = 8;
/** Keeps a value that lies on a tick, but for rounding, from adding another tick. */
const ROUNDING = 1e-9;
const ROUND_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];
const DAY_SECONDS = 86_400;

function decimalStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least * 0.999) ?? 10);
}

/** The smallest round step between ticks that is at least `least`. */
function roundStep(least: number, scale: Axis["scale"]): number {
  if (scale === "bytes") return 2 ** Math.max(0, Math.ceil(Math.log2(least)));
  if (scale !== "seconds" || least < 1) return decimalStep(least);
  return ROUND_SECONDS.find((step) => step >= least) ?? DAY_SECONDS * decimalStep(Math.max(1, least / DAY_SECONDS));
}

function linearTicks(values: readonly number[], scale: Axis["scale"]): number[] {
  const least = values.reduce((a, b) => Math.min(a, b), 0);
  const most = values.reduce((a, b) => Math.max(a, b), 0);
  const step = roundStep((most - least || 1) / LINEAR_STEPS, scale);
  const first = Math.floor(least / step);
  const last = Math.max(first + 1, Math.ceil(most / step - ROUNDING));
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

/** Every power of `base` around the values, or nothing where a linear axis serves better. */
function powersAround(values: readonly number[], base: number): number[] | undefined {
  const positive = values.filter((value) => value > 0);
  const least = positive.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
  const most = positive.reduce((a, b) => Math.max(a, b), 0);
  if (most < LEAST_LOG_FACTOR * least) return undefined;
  const first = Math.floor(Math.log(least) / Math.log(base) + ROUNDING);
  const last = Math.ceil(Math.log(most) / Math.log(base) - ROUNDING);
  return Array.from({ length: last - first + 1 }, (_, index) => base ** (first + index));
}

function formatFor(scale: Axis["scale"]): (value: number) => string {
  if (scale === "bytes") return formatBytes;
  // Ticks are round, so "5m 0s" can be "5m".
  if (scale === "seconds") return (value) => formatSeconds(value).replace(/ 0[smh]$/, "");
  return (value) => (Math.abs(value) < 1000 ? String(Number(value.toPrecision(3))) : formatNumber(value));
}

/** An axis over `pixels` that takes in all `values` and ends on round figures. A linear one also takes in 0. */
export function scaleOf(axis: Axis, values: readonly number[], [from, to]: Span): Scale {
  const all = [...values, axis.reach ?? Number.NaN].filter(Number.isFinite);
  const isLogarithmic = axis.scale === "log2" || axis.scale === "log10";
  const powers = isLogarithmic ? powersAround(all, axis.scale === "log2" ? 2 : 10) : undefined;
  const ticks = powers ?? linearTicks(all, axis.scale);
  const low = ticks[0] ?? 0;
  const high = ticks.at(-1) ?? 1;
  const warp = powers ? Math.log : (value: number) => value;
  const stride = Math.ceil(ticks.length / MAX_LOG_TICKS);
  return {
    ticks: ticks.filter((_, index) => index % stride === 0),
    format: axis.format ?? formatFor(axis.scale),
    at(value) {
      const share = (warp(Math.min(Math.max(value, low), high)) - warp(low)) / (warp(high) - warp(low));
      return Math.round(10 * (from + share * (to - from))) / 10;
    },
  };
}
