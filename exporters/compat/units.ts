/** Drops the noise of binary fractions: 0.57 × 100 is 56.99999999999999. */
function tidy(value: number): number {
  return Math.round(value * 1e9) / 1e9;
}

const same = (value: number): number => value;

/** From our base units to those of other exporters. DCGM's integer fields stay integers. */
export const UNITS = {
  "": same,
  "°C": same,
  W: same,
  J: same,
  s: same,
  Hz: same,
  bytes: same,
  "bytes/s": same,
  ratio: same,
  "GT/s": same,
  "%": (ratio: number): number => tidy(ratio * 100),
  "whole %": (ratio: number): number => Math.round(ratio * 100),
  MHz: (hertz: number): number => Math.round(hertz / 1e6),
  MiB: (bytes: number): number => Math.floor(bytes / 2 ** 20),
  mJ: (joules: number): number => Math.round(joules * 1e3),
  ns: (seconds: number): number => Math.round(seconds * 1e9),
  "KiB/s": (bytes: number): number => Math.floor(bytes / 1024),
  "1000 KiB/s": (bytes: number): number => Math.floor(bytes / 1_024_000),
} as const;

export type Unit = keyof typeof UNITS;

export type ForeignValue = number | boolean | undefined;

export function inUnit(value: ForeignValue, unit: Unit): ForeignValue {
  return typeof value === "number" ? UNITS[unit](value) : value;
}

/** One metric name of another exporter, as the help text and the migration page describe it. */
export interface ForeignName {
  name: string;
  unit: Unit;
  /** Our own series for the same thing, without its prefix. */
  ours: string | undefined;
}

export function helpOf({ unit, ours }: ForeignName): string {
  return `Compatibility name${ours ? ` for accel_${ours}` : ""}${unit && `, in ${unit}`}.`;
}
