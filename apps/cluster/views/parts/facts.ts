// What is said about one row: under its table, and in its details.
import { drawChart } from "../../../../toolkit/terminal/charts/chart.ts";
import { scaleOf } from "../../../../toolkit/terminal/charts/scale.ts";
import type { Area } from "../../../../toolkit/terminal/grid.ts";
import { BOLD, FAINT, hue, type Line, MUTED } from "../../../../toolkit/terminal/style.ts";
import { clipped, drawnWidth, wrapped } from "../../../../toolkit/terminal/text.ts";
import { SEVERITY_TONES, signOf } from "./marks.ts";
import type { Fact, Scene, Subject } from "./scene.ts";
import { TREND_WINDOW_MS } from "./trends.ts";

const LONGEST_LABEL = 16;

export function factLines(facts: readonly Fact[], width: number): Line[] {
  const said = facts.filter(([, text]) => text);
  const indent = said.reduce((most, [label]) => Math.max(most, Math.min(LONGEST_LABEL, drawnWidth(label))), 0) + 2;
  return said.flatMap(([label, text = "", style]) => {
    const shown = clipped(label, LONGEST_LABEL);
    return wrapped([[shown + " ".repeat(indent - drawnWidth(shown)), MUTED]], text, Math.max(width, indent + 8), style);
  });
}

const MOST_FINDINGS = 5;

/** The worst findings about one object or device. */
export function findingFacts({ picture }: Scene, id: string): Fact[] {
  return picture.findings
    .filter(({ subjects }) => subjects.includes(id))
    .slice(0, MOST_FINDINGS)
    .map(({ severity, summary }) => [severity, summary, signOf(SEVERITY_TONES[severity])[1]]);
}

/** A rule across the row, with a title in it and a note at its end. */
export function drawHeading(row: Area, title: string, note: Line = []): void {
  row.fill(0, 0, row.width, "─", FAINT);
  const end = row.line(1, 0, [[` ${title} `, BOLD]]);
  if (note.length > 0) row.part(end + 1, 0, row.width - end - 2).lineRight(0, [[" "], ...note, [" "]]);
}

export const LEAST_CHART_ROWS = 7;
export const MOST_CHART_ROWS = 20;

export function drawTrend(area: Area, { trends, picture }: Scene, trend: NonNullable<Subject["trend"]>): void {
  const traces = trend.measures.map((measure, index) => {
    const series = trends.series(trend.id, measure, picture.time);
    return { series, scale: scaleOf([series]), style: hue(index * 2) };
  });
  drawChart(area, TREND_WINDOW_MS, { title: [["Trend", BOLD]], traces, statesScales: true });
}
