import type { Finding } from "../../../agent/model/finding.ts";
import { type Health, healthOf } from "../../../agent/model/health.ts";
import type { Snapshot, SourceState, SourceStatus } from "../../../agent/model/snapshot.ts";
import { formatSeconds } from "../../../common/text/format.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BAD, BOLD, GOOD, type Line, MUTED, type Span, WARN } from "../../../toolkit/terminal/style.ts";
import { wrapped } from "../../../toolkit/terminal/text.ts";
import { drawScrollingLines } from "../../../toolkit/terminal/widgets/scroll.ts";
import { findingMark, severityStyle } from "./marks.ts";
import type { TabContext } from "./tab-context.ts";

const READABLE_WIDTH = 140;

function sourceMark(state: SourceState): Span {
  if (state === "ok") return ["●", GOOD];
  return state === "failed" ? ["✗", BAD] : state === "degraded" ? ["⚠", WARN] : ["○", MUTED];
}

/** What is wrong comes first, where a short screen still shows it. */
const STATE_ORDER: readonly SourceState[] = ["failed", "degraded", "ok"];

function rankOf({ state }: SourceStatus): number {
  return STATE_ORDER.includes(state) ? STATE_ORDER.indexOf(state) : STATE_ORDER.length;
}

function advice(indent: number, text: string | undefined, width: number): Line[] {
  return text ? wrapped([[`${" ".repeat(indent)}→ `, ACCENT]], text, width) : [];
}

function findingLines(finding: Finding, now: number, width: number): Line[] {
  const { severity, kind, since } = finding;
  const age = formatSeconds(Math.max(0, Math.round((now - since) / 1000)));
  return [
    ...wrapped([[" "], findingMark(finding), [" "]], finding.summary, width, BOLD),
    ...wrapped([[`   ${severity} `, severityStyle(severity)]], `${kind}, for ${age}`, width, MUTED),
    ...finding.evidence.flatMap((fact) => wrapped([["   · ", MUTED]], fact, width)),
    ...advice(3, finding.advice, width),
    [],
  ];
}

function sourceLines({ source, state, detail, fix, notes = [] }: SourceStatus, width: number): Line[] {
  const mark = sourceMark(state);
  const lead: Line = [[" "], mark, [` ${source.padEnd(11)} `, BOLD], [`${state.padEnd(8)} `, mark[1]]];
  const indent = width < 70 ? 3 : 24;
  const indented = (text: string): Line[] => wrapped([[" ".repeat(indent)]], text, width, MUTED);
  return [
    ...(!detail ? [lead] : indent > 3 ? wrapped(lead, detail, width, MUTED) : [lead, ...indented(detail)]),
    ...advice(indent, fix, width),
    ...notes.flatMap((note) => [...indented(note.detail), ...advice(indent, note.fix, width)]),
  ];
}

const VERDICT_MARKS: Record<Health["verdict"], Span> = {
  ok: ["● ok", GOOD],
  drain: ["✗ drain", BAD | BOLD],
  unknown: ["⚠ unknown", WARN],
};

function verdictLines({ verdict, action, reasons, blindSpots }: Health, width: number): Line[] {
  // A newer agent may have a verdict that this version does not know.
  const mark = Object.hasOwn(VERDICT_MARKS, verdict) ? VERDICT_MARKS[verdict] : ([`⚠ ${verdict}`, WARN] as const);
  return [
    [[" "], mark, [action === "none" ? "" : `  action: ${action}`, BOLD]],
    ...reasons.flatMap(({ summary }) => wrapped([["   · ", MUTED]], summary, width)),
    ...blindSpots.flatMap(({ summary, fix }) => [
      ...wrapped([["   not seen: ", MUTED]], summary, width, MUTED),
      ...advice(3, fix, width),
    ]),
    [],
  ];
}

/** Each reason why lanes are missing, with the devices that it concerns. */
export function laneHints({ devices }: Snapshot): string[] {
  const names = new Map<string, string[]>();
  for (const { device, laneHint, up } of devices) {
    if (up && laneHint) names.set(laneHint, [...(names.get(laneHint) ?? []), device]);
  }
  return [...names].map(
    ([hint, [first, ...others]]) => `${first}${others.length > 0 ? ` +${others.length}` : ""}: ${hint}`,
  );
}

export function drawHealthTab({ controls }: TabContext, area: Area, snapshot: Snapshot): void {
  const width = Math.min(READABLE_WIDTH, area.width - 2);
  const findings = snapshot.findings.flatMap((finding) => findingLines(finding, snapshot.time, width));
  const hints = laneHints(snapshot).flatMap((hint) => wrapped([[" ○ ", MUTED]], hint, width));
  const heading = (text: string): Line => [[text, ACCENT | BOLD]];
  drawScrollingLines(controls, "health", area, [
    heading("Findings"),
    ...(findings.length > 0 ? findings : [[[" None.", MUTED] as const], []]),
    heading("Drain verdict"),
    ...verdictLines(healthOf(snapshot), width),
    heading("Sources"),
    ...snapshot.sources
      .toSorted((one, other) => rankOf(one) - rankOf(other))
      .flatMap((source) => sourceLines(source, width)),
    ...(hints.length > 0 ? [[], heading("Missing lanes"), ...hints] : []),
  ]);
}
