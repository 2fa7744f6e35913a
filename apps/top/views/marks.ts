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
import { reading } from "../../../toolkit/terminal/units.ts";
import type { DeviceState, DeviceSummary } from "../data/device-summary.ts";
import { LANE_KINDS } from "../data/kinds.ts";

function memoryUnitOf(bytes: number): { divisor: number; unit: string } {
  if (bytes >= 1000 * 2 ** 30) return { divisor: 2 ** 40, unit: "TiB" };
  return bytes >= 2 ** 30 ? { divisor: 2 ** 30, unit: "GiB" } : { divisor: 2 ** 20, unit: "MiB" };
}

/** `71.2/80 GiB`: both in the unit of the whole. */
export function memoryText(used: number | undefined, total: number | undefined): string {
  if (!total || total < 0) return format.formatBytes(used);
  const { divisor, unit } = memoryUnitOf(total);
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

export function busiestLaneLine({ busiestLane, limitingLane, device }: DeviceSummary): Line | undefined {
  if (!busiestLane) return undefined;
  const kind = LANE_KINDS[busiestLane];
  return [
    [`${kind.label} `, hue(kind.hue)],
    reading("ratio", kind.read(device)),
    [limitingLane ? "◂" : "", hue(kind.hue)],
  ];
}

const KV_FULL_FROM = 0.9;

export function kvStyle(usage: number | undefined): Style {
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
