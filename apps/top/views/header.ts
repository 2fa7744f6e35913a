import type { Finding } from "../../../agent/model/finding.ts";
import { verdictInWords } from "../../../agent/model/health.ts";
import type { Snapshot, SourceStatus } from "../../../agent/model/snapshot.ts";
import { ABSENT, counted, formatNumber, formatSeconds, formatWatts } from "../../../common/text/format.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BAD, BOLD, INVERSE, type Line, MUTED, WARN } from "../../../toolkit/terminal/style.ts";
import { clipped, joined, lineWidth } from "../../../toolkit/terminal/text.ts";
import type { Totals } from "../data/device-summary.ts";
import type { NodeView } from "../data/node.ts";
import { clockTime, dateText, findingMark, memoryText, severityStyle, shortModel } from "./marks.ts";

/** The totals and the worst finding, which no dialog covers. */
export const HEADER_ROWS = 2;

export function belowHeader(area: Area): Area {
  return area.part(0, HEADER_ROWS);
}

export interface HeaderFacts {
  name: string;
  /** `DEMO`, `PAUSED`, … */
  badges: readonly string[];
  totals?: Totals;
  energyJoules?: number;
  uptimeSeconds?: number;
  time?: number;
}

function energyText(joules: number | undefined): string {
  if (joules === undefined) return ABSENT;
  return joules < 3_598_000 ? `${formatNumber(joules / 3600)} Wh` : `${formatNumber(joules / 3_600_000)} kWh`;
}

export function busyText({ busy, devices }: Totals): string {
  return `${busy ?? ABSENT}/${devices}`;
}

interface HeaderItem {
  line: Line;
  /** The highest goes first when there is too little room. */
  optional: number;
  right?: boolean;
}

function totalItems(totals: Totals, energyJoules: number | undefined, roomy: boolean): HeaderItem[] {
  const { down, memoryUsedBytes, memoryTotalBytes, powerWatts } = totals;
  const item = (optional: number, ...line: Line): HeaderItem => ({ line, optional, right: true });
  if (totals.devices === 0) return [item(1, ["no devices", MUTED])];
  return [
    item(1, [busyText(totals), BOLD], [" busy", MUTED]),
    ...(down > 0 ? [item(2, [`${down} down`, BAD | BOLD])] : []),
    item(4, [memoryText(memoryUsedBytes, memoryTotalBytes), BOLD]),
    item(3, [formatWatts(powerWatts), BOLD]),
    item(5, [energyText(energyJoules), BOLD], [roomy ? " this session" : "", MUTED]),
  ];
}

function timeText(time: number, withDate: boolean): string {
  return withDate ? `${dateText(time)} ${clockTime(time)}` : clockTime(time);
}

export function drawHeader(row: Area, { name, badges, totals, energyJoules, uptimeSeconds, time }: HeaderFacts): void {
  const longest = Math.max(row.width < 60 ? 16 : 24, Math.floor(row.width / 3));
  // In a picture that is not live the time matters more than the totals, so a narrow screen keeps it longer.
  const past = badges.includes("REPLAY") || badges.includes("PAUSED");
  let items: HeaderItem[] = [
    { line: [["accelens", ACCENT | BOLD]], optional: 8 },
    ...badges.map((badge): HeaderItem => ({ line: [[` ${badge} `, WARN | BOLD | INVERSE]], optional: 0 })),
    { line: [[clipped(name, longest), BOLD]], optional: 0 },
    ...(uptimeSeconds === undefined
      ? []
      : [{ line: [[`up ${formatSeconds(uptimeSeconds)}`, MUTED]] as Line, optional: 6 }]),
    ...(totals ? totalItems(totals, energyJoules, row.width >= 130) : []),
    ...(time === undefined
      ? []
      : [
          {
            line: [[timeText(time, badges.includes("REPLAY") && row.width >= 100), MUTED]] as Line,
            optional: past ? 3 : 7,
            right: true,
          },
        ]),
  ];
  const lineOf = (some: readonly HeaderItem[]): Line => joined(some.map(({ line }) => line));
  for (let optional = 8; optional > 0 && lineWidth(lineOf(items)) > row.width; optional--) {
    items = items.filter((item) => item.optional < optional);
  }
  row.line(0, 0, lineOf(items.filter(({ right }) => !right)));
  row.lineRight(0, lineOf(items.filter(({ right }) => right)));
}

function worstTrouble(snapshot: Snapshot): Line {
  const { findings, sources, health, devices } = snapshot;
  const [finding] = findings;
  const about = ({ source, state, detail }: SourceStatus): string => `${source} ${state}${detail ? `: ${detail}` : ""}`;
  const failed = sources.find(({ state }) => state === "failed");
  const degraded = sources.find(({ state }) => state === "degraded");
  const reason = health?.reasons[0]?.summary;

  if (finding && finding.severity !== "info") return findingLine(finding);
  if (health?.verdict === "drain") return [[`✗ ${reason ?? ""}`, BAD]];
  if (failed) return [[`✗ ${about(failed)}`, BAD]];
  if (health?.verdict === "unknown" && devices.length > 0)
    return [[`⚠ Health unknown: ${reason ?? "see Health"}`, WARN]];
  if (finding) return findingLine(finding);
  if (degraded) return [[`⚠ ${about(degraded)}`, WARN]];
  return [[devices.length > 0 ? "No findings" : "No accelerator found: the Health tab says why", MUTED]];
}

function findingLine(finding: Finding): Line {
  return [findingMark(finding), [` ${finding.summary}`, severityStyle(finding.severity)]];
}

/** The worst that is known of a node, as one line. */
export function verdictLine({ snapshot, problem }: NodeView): Line {
  if (!snapshot) return problem ? [[`✗ ${problem}`, BAD]] : [["Reading…", MUTED]];
  const badge: Line = snapshot.health?.verdict === "drain" ? [["DRAIN", BAD | BOLD | INVERSE], [" "]] : [];
  return [...badge, ...worstTrouble(snapshot), ...caveat(snapshot)];
}

/** A line that shows no fault must not pass for a clean bill of health where something was not looked at. */
function caveat({ health }: Snapshot): Line {
  if (!health) return [[" · no drain verdict", MUTED]];
  return health.verdict === "ok" && health.blindSpots.length > 0 ? [[` · ${verdictInWords(health)}`, MUTED]] : [];
}

/** `6× H100, 2× RNGD`. */
export function modelsText({ devices }: Snapshot): string {
  const counts = new Map<string, number>();
  for (const model of devices.map(shortModel)) counts.set(model, (counts.get(model) ?? 0) + 1);
  return [...counts].map(([model, count]) => `${count}× ${model}`).join(", ");
}

export function drawVerdict(row: Area, node: NodeView): void {
  const verdict = verdictLine(node);
  const others = (node.snapshot?.findings.length ?? 0) - 1;
  const more = row.width >= 100 ? `+${counted(others, "finding")} in Health` : `+${others}`;
  const note: Line = [[` ${others > 0 ? more : node.snapshot ? modelsText(node.snapshot) : ""}`, MUTED]];
  const fits = others > 0 || lineWidth(verdict) + lineWidth(note) < row.width;
  row.part(0, 0, fits ? row.lineRight(0, note) : row.width).line(0, 0, verdict);
}
