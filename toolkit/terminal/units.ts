// How figures of each unit are written on a screen.
import * as format from "../../common/text/format.ts";
import { BOLD, type Line, MUTED, type Span, type Style, TEXT } from "./style.ts";

export type Unit =
  "ratio" | "bytes" | "bytes/s" | "watts" | "celsius" | "hertz" | "seconds" | "joules" | "count" | "/s";

/** A small number keeps two digits, so that it never reads as 0. */
function formatCount(value: number | undefined): string {
  return value && Math.abs(value) < 0.1 ? String(Number(value.toPrecision(2))) : format.formatNumber(value);
}

const FORMATS: Record<Unit, (value: number | undefined) => string> = {
  ratio: format.formatPercent,
  bytes: format.formatBytes,
  "bytes/s": format.formatByteRate,
  watts: format.formatWatts,
  celsius: format.formatCelsius,
  hertz: format.formatHertz,
  seconds: format.formatSeconds,
  joules: format.formatJoules,
  count: formatCount,
  "/s": (value) => (value === undefined ? format.ABSENT : `${formatCount(value)}/s`),
};

export function formatIn(unit: Unit, value: number | undefined): string {
  return FORMATS[unit](value);
}

/** For statistics, where a tenth of a percent or a degree matters. */
export function formatFinely(unit: Unit, value: number | undefined): string {
  if (value === undefined || (unit !== "ratio" && unit !== "celsius")) return formatIn(unit, value);
  return unit === "ratio" ? `${(value * 100).toFixed(1)}%` : `${value.toFixed(1)}°C`;
}

/** A reading, muted when it is absent. */
export function reading(unit: Unit, value: number | undefined, style: Style = TEXT): Span {
  return [formatIn(unit, value), value === undefined ? MUTED : style];
}

export function labelled(label: string, unit: Unit, value: number | undefined, style: Style = BOLD): Line {
  return [[`${label} `, MUTED], reading(unit, value, style)];
}

/** A length of time on an axis: `60s`, `2.5m`. */
export function spanText(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  const [size, unit] = seconds >= 7200 ? [3600, "h"] : seconds >= 120 ? [60, "m"] : [1, "s"];
  return `${Number((seconds / size).toFixed(2))}${unit}`;
}
