import type { Device } from "../../../agent/model/device.ts";
import type { Finding, Severity } from "../../../agent/model/finding.ts";
import { vendorNamed } from "../../../agent/vendors/index.ts";
import * as format from "../../../common/text/format.ts";
import {
  ACCENT,
  BAD,
  BOLD,
  GOOD,
  hue,
  type Line,
  MUTED,
  type Span,
  type Style,
  TEXT,
  WARN,
} from "../../../toolkit/terminal/style.ts";
import type { DeviceState, DeviceSummary } from "../data/device-summary.ts";
import { LANE_KINDS, type Unit } from "../data/kinds.ts";

type Reading = number | undefined;

/** A small number keeps two digits, so that it never reads as 0. */
function formatCount(value: Reading): string {
  return value && Math.abs(value) < 0.1 ? String(Number(value.toPrecision(2))) : format.formatNumber(value);
}

const FORMATS: Record<Unit, (value: Reading) => string> = {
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

export function formatIn(unit: Unit, value: Reading): string {
  return FORMATS[unit](value);
}

/** For statistics, where a tenth of a percent or a degree matters. */
export function formatFinely(unit: Unit, value: Reading): string {
  if (value === undefined || (unit !== "ratio" && unit !== "celsius")) return formatIn(unit, value);
  return unit === "ratio" ? `${(value * 100).toFixed(1)}%` : `${value.toFixed(1)}°C`;
}

/** A reading, muted when it is absent. */
export function reading(unit: Unit, value: Reading, style: Style = TEXT): Span {
  return [formatIn(unit, value), value === undefined ? MUTED : style];
}

export function labelled(label: string, unit: Unit, value: Reading, style: Style = BOLD): Line {
  return [[`${label} `, MUTED], reading(unit, value, style)];
}

/** `71.2/80 GiB`: both in the unit of the whole. */
export function memoryText(used: Reading, total: Reading): string {
  if (!total || total < 0) return format.formatBytes(used);
  const [divisor, unit] =
    total >= 1000 * 2 ** 30 ? [2 ** 40, "TiB"] : total >= 2 ** 30 ? [2 ** 30, "GiB"] : [2 ** 20, "MiB"];
  const part = (bytes: number): string =>
    (bytes / divisor).toFixed(unit === "TiB" ? 2 : bytes / divisor < 99.95 ? 1 : 0);
  return `${used === undefined ? format.ABSENT : part(used)}/${part(total)} ${unit}`;
}

/** `540/700 W`, in the warning colour while the limit holds the device back. */
export function powerSpan({ powerWatts, powerLimitWatts, throttled }: Device): Span {
  const style = throttled?.power_cap || throttled?.power_brake ? WARN : TEXT;
  if (powerWatts === undefined || powerLimitWatts === undefined) return reading("watts", powerWatts, style);
  return [`${Math.round(powerWatts)}/${Math.round(powerLimitWatts)} W`, style];
}

const NEAR_SLOWDOWN_CELSIUS = 5;

export function temperatureSpan({ temperatureCelsius, slowdownCelsius, throttled }: Device): Span {
  const core = temperatureCelsius?.core;
  const near = core !== undefined && slowdownCelsius !== undefined && core >= slowdownCelsius - NEAR_SLOWDOWN_CELSIUS;
  return reading("celsius", core, throttled?.hw_thermal || throttled?.sw_thermal ? BAD : near ? WARN : TEXT);
}

export function severityStyle(severity: Severity): Style {
  return severity === "critical" ? BAD : severity === "warning" ? WARN : ACCENT;
}

export function findingMark({ severity }: Finding): Span {
  return [severity === "critical" ? "✗" : severity === "warning" ? "⚠" : "◐", severityStyle(severity)];
}

const STATE_MARKS: Record<DeviceState, Span> = {
  busy: ["●", GOOD],
  held: ["◐", ACCENT],
  idle: ["○", MUTED],
  troubled: ["⚠", WARN],
  down: ["✗", BAD],
  unknown: [format.ABSENT, MUTED],
};

export function stateMark({ state, finding }: DeviceSummary): Span {
  return state === "troubled" && finding ? ["⚠", severityStyle(finding.severity)] : STATE_MARKS[state];
}

export function deviceTitle(summary: DeviceSummary): Line {
  return [stateMark(summary), [` ${summary.device.device}`, BOLD]];
}

export function shortModel({ model, vendor }: Device): string {
  const prefix = `${vendorNamed(vendor)?.title ?? vendor} `;
  return model?.startsWith(prefix) ? model.slice(prefix.length) : (model ?? vendor);
}

export function busiestLaneLine({ busiestLane, device }: DeviceSummary): Line | undefined {
  if (!busiestLane) return undefined;
  const kind = LANE_KINDS[busiestLane];
  return [[`${kind.label} `, hue(kind.hue)], reading("ratio", kind.read(device))];
}

const KV_FULL_FROM = 0.9;

export function kvStyle(usage: Reading): Style {
  return (usage ?? 0) >= KV_FULL_FROM ? WARN | BOLD : BOLD;
}

const twoDigits = (part: number): string => String(part).padStart(2, "0");

/** The local date, as `2026-03-09`. */
export function dateText(unixMs: number): string {
  const time = new Date(unixMs);
  return [time.getFullYear(), time.getMonth() + 1, time.getDate()].map(twoDigits).join("-");
}

/** Local time, as `14:03:59`. */
export function clockTime(unixMs: number): string {
  const time = new Date(unixMs);
  return [time.getHours(), time.getMinutes(), time.getSeconds()].map(twoDigits).join(":");
}

/** A length of time on an axis: `60s`, `2.5m`. */
export function spanText(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  const [size, unit] = seconds >= 7200 ? [3600, "h"] : seconds >= 120 ? [60, "m"] : [1, "s"];
  return `${Number((seconds / size).toFixed(2))}${unit}`;
}
