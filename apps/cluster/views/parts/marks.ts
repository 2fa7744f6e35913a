// The sign and colour of each state. A sign never depends on colour alone.
import type { Severity } from "../../../../agent/model/finding.ts";
import { ABSENT, formatBytes, formatSeconds } from "../../../../common/text/format.ts";
import { clamp } from "../../../../toolkit/terminal/layout.ts";
import type { Line, Span, Style } from "../../../../toolkit/terminal/style.ts";
import { ACCENT, BAD, FAINT, GOOD, hue, MUTED, WARN } from "../../../../toolkit/terminal/style.ts";
import { reading } from "../../../../toolkit/terminal/units.ts";
import type { BackendVerdict, ClusterDevice, Phase, Picture, PoolTraffic } from "../../picture/types/index.ts";
import { severitiesOf } from "./readings.ts";

/** `rank` puts the worst first when a table is sorted by state. */
const TONES = {
  bad: { sign: "✗", style: BAD, rank: 5 },
  warning: { sign: "⚠", style: WARN, rank: 4 },
  unknown: { sign: "?", style: WARN, rank: 3 },
  pending: { sign: "◐", style: ACCENT, rank: 2 },
  good: { sign: "●", style: GOOD, rank: 1 },
  off: { sign: "○", style: MUTED, rank: 0 },
} as const;

export type Tone = keyof typeof TONES;
export type Mark = readonly [tone: Tone, word: string];

export function signOf(tone: Tone): Span {
  return [TONES[tone].sign, TONES[tone].style];
}

export function markSpan([tone, word]: Mark): Span {
  return [`${TONES[tone].sign} ${word}`, TONES[tone].style];
}

export function rankOf([tone]: Mark): number {
  return TONES[tone].rank;
}

export const SEVERITY_TONES: Record<Severity, Tone> = { critical: "bad", warning: "warning", info: "pending" };

const PHASE_TONES: Record<Phase, Tone> = {
  stopped: "off",
  failed: "bad",
  degraded: "warning",
  serving: "good",
  starting: "pending",
  unknown: "unknown",
};

export function phaseMark({ phase }: { phase: Phase }): Mark {
  return [PHASE_TONES[phase], phase];
}

const VERDICT_TONES: Record<BackendVerdict | PoolTraffic["verdict"], Tone> = {
  picked: "good",
  bypass: "warning",
  direct: "off",
  idle: "off",
  broken: "bad",
  unknown: "unknown",
};

export function verdictMark({ verdict }: { verdict: keyof typeof VERDICT_TONES }): Mark {
  return [VERDICT_TONES[verdict], verdict];
}

const BUSY_FROM = 0.1;

export function deviceMark(device: ClusterDevice, picture: Picture): Mark {
  const severity = severitiesOf(picture).get(device.id);
  if (device.up === false) return ["bad", "down"];
  if (severity === "critical") return ["bad", "faulty"];
  if (device.throttled?.length) return ["warning", "throttled"];
  if (severity === "warning") return ["warning", "warning"];
  if (device.utilization === undefined) return ["unknown", "unknown"];
  if (device.utilization >= BUSY_FROM) return ["good", "busy"];
  return device.pods.length > 0 ? ["pending", "held"] : ["off", "idle"];
}

const VENDOR_HUES: Record<string, number> = { nvidia: 0, rebellions: 2, furiosa: 4 };

export function vendorStyle(vendor: string): Style {
  return hue(Object.hasOwn(VENDOR_HUES, vendor) ? (VENDOR_HUES[vendor] ?? 0) : 6);
}

const FULL_FROM = 0.9;

/** A bar and its percentage in `width` cells. An absent reading has no bar, so it never looks like 0. */
export function meterLine(ratio: number | undefined, width: number, style: Style = ACCENT): Line {
  const [text, textStyle] = reading("ratio", ratio);
  const room = width - 5;
  if (ratio === undefined || room < 3) return [[text, textStyle]];
  const filled = Math.round(clamp(ratio, 0, 1) * room);
  return [["■".repeat(filled), style], ["·".repeat(room - filled), FAINT], [text.padStart(5)]];
}

/** For what runs out, such as a disk. */
export function fullnessStyle(ratio: number | undefined): Style {
  return ratio !== undefined && ratio >= FULL_FROM ? WARN : ACCENT;
}

/** `71.2 GiB/80.0 GiB`, or `71.2/80.0 GiB` when both have one unit. */
export function usedOfTotal(used: number | undefined, total: number | undefined): string {
  if (total === undefined) return formatBytes(used);
  const whole = formatBytes(total);
  return `${formatBytes(used).replace(whole.slice(whole.indexOf(" ")), "")}/${whole}`;
}

/** `4s`, `3m`, `5h` or `12d`. */
export function ageText(time: number | undefined, now: number): string {
  if (time === undefined) return ABSENT;
  const seconds = Math.max(0, Math.floor((now - time) / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

export function windowText({ windowSeconds }: Picture): string {
  return formatSeconds(windowSeconds).replace(/ 0[sm]$/, "");
}

const MOST_LISTED = 12;

/** Names with commas between them. A long list is cut, and says how many it leaves out. */
export function listed(names: readonly string[]): string {
  const rest = names.length - MOST_LISTED;
  return rest > 0 ? `${names.slice(0, MOST_LISTED).join(", ")} and ${rest} more` : names.join(", ");
}

export function labelsText(labels: Record<string, string | number>): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(", ");
}
