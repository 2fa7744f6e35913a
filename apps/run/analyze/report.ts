import { type Table, type TableColumn, tableOf } from "../../../common/table.ts";
import { counted, formatBytes, formatJoules, formatPercent, formatSeconds } from "../../../common/text/format.ts";
import { DEMO_NOTICE } from "../../../exporters/tables/snapshot-tables.ts";
import { changesCallout } from "../../../toolkit/report/changes.ts";
import type { Callout, Fact, Report } from "../../../toolkit/report/model.ts";
import { cautionsOf, comparisonCautions } from "./cautions.ts";
import { type Comparison, type Difference, LEAST_CHANGE } from "./compare.ts";
import { DEVICE_FIGURES, ENGINE_FIGURES, type Figure, JOB_FIGURES, LANE_FIGURES } from "./figures.ts";
import { plotsOf } from "./plots.ts";
import type { Summary } from "./summary.ts";
import type { Row } from "./tracker.ts";

const MAX_NAMED = 10;

function figureColumns(figures: readonly Figure[]): TableColumn<Row>[] {
  return figures.map(({ key, name, format }) => [
    name.replace(/^time (?=throttled|down)| lane$/, ""),
    ({ values }) => format(values[key]),
  ]);
}

function tablesOf({ devices, engines, jobs }: Summary): Table[] {
  const name = (title: string): TableColumn<Row> => [title, (row) => row.name];
  const seen: TableColumn<Row> = ["seen for", ({ seconds }) => formatSeconds(seconds)];
  const withLanes = devices.filter(({ values }) => LANE_FIGURES.some(({ key }) => values[key] !== undefined));
  return [
    tableOf("Devices", devices, [name("device"), ...figureColumns(DEVICE_FIGURES)]),
    tableOf("Mean use of each lane", withLanes, [name("device"), ...figureColumns(LANE_FIGURES)]),
    tableOf("Engines", engines, [name("engine"), ...figureColumns(ENGINE_FIGURES)]),
    tableOf("Jobs", jobs, [name("job"), seen, ...figureColumns(JOB_FIGURES)]),
  ];
}

function spanOf({ host, startedAt, durationSeconds, snapshots }: Summary): string {
  const start = new Date(startedAt).toISOString().replace(/\.\d+Z/, "Z");
  return `${formatSeconds(durationSeconds)} from ${start} on ${host ?? "an unnamed host"}, ${counted(snapshots, "snapshot")}`;
}

function factsOf(summary: Summary): Fact[] {
  const { run, devices, energyJoules, values } = summary;
  const usage = (joules: number | undefined, bytes: number | undefined): string =>
    `energy ${formatJoules(joules)}, peak memory ${formatBytes(bytes)}`;
  const facts: Fact[] = [
    ["Recorded", spanOf(summary)],
    [counted(devices.length, "device"), usage(energyJoules, values.peakMemoryBytes)],
    [
      "Host",
      `CPU ${formatPercent(values.meanHostCpuUtilization)}, peak memory ${formatBytes(values.peakHostMemoryBytes)}`,
    ],
  ];
  if (run)
    facts.push([
      run.program ?? "The command",
      `${formatSeconds(run.durationSeconds)}, ${usage(run.energyJoules, run.peakMemoryBytes)}`,
    ]);
  return facts;
}

function cautionCallout(sentences: readonly string[]): Callout {
  return { title: "About these figures", tone: "caution", sentences };
}

export function summaryReport(summary: Summary): Report {
  const findings = summary.findings.map(
    ({ severity, seconds, summary, advice }) => `${severity}, for ${formatSeconds(seconds)}: ${summary} ${advice}`,
  );
  const part = {
    title: `Recording ${summary.path}`,
    banner: summary.demo ? DEMO_NOTICE : undefined,
    facts: factsOf(summary),
    callouts: [
      {
        title: "Findings",
        tone: "conclusion",
        sentences: findings.length > 0 ? findings : ["The recording holds no finding."],
      } as const,
      cautionCallout(cautionsOf(summary)),
    ],
    sections: [
      {
        title: "Over the recording",
        plots: plotsOf([{ name: summary.path, curves: summary.curves }]),
        tables: tablesOf(summary),
      },
    ],
  };
  return { parts: [part], footer: "Figures are means over the recorded time, except for energy and peaks." };
}

function sideBySide(differences: readonly Difference[]): Table {
  const change = ({ before, after }: Difference): string | undefined =>
    before > 0 ? `${after > before ? "+" : ""}${formatPercent(after / before - 1)}` : undefined;
  // Rows that are nothing in both, such as the lanes that a job never uses, would bury the rest.
  const shown = differences.filter(
    ({ before, after, verdict }) => verdict !== "same" || Math.max(before, after) >= 0.005,
  );
  return tableOf("Side by side", shown, [
    ["of", ({ subject }) => subject],
    ["figure", ({ figure }) => figure.name],
    ["before", ({ figure, before }) => figure.format(before)],
    ["after", ({ figure, after }) => figure.format(after)],
    ["change", change],
    ["verdict", ({ verdict }) => (verdict === "same" ? "" : verdict)],
  ]);
}

export function cautionsOfBoth(before: Summary, after: Summary, { unmatched }: Comparison): string[] {
  const more = unmatched.length > MAX_NAMED ? ` and ${unmatched.length - MAX_NAMED} more` : "";
  const alone =
    unmatched.length > 0
      ? [`In only one recording, and so not compared: ${unmatched.slice(0, MAX_NAMED).join(", ")}${more}.`]
      : [];
  return [...comparisonCautions(before, after), ...alone, ...new Set([...cautionsOf(before), ...cautionsOf(after)])];
}

export function comparisonReport(before: Summary, after: Summary, comparison: Comparison): Report {
  const plots = plotsOf([
    { name: "before", curves: before.curves },
    { name: "after", curves: after.curves },
  ]);
  const part = {
    title: `From ${before.path} to ${after.path}`,
    banner: before.demo || after.demo ? DEMO_NOTICE : undefined,
    facts: [
      ["Before", spanOf(before)],
      ["After", spanOf(after)],
    ] satisfies Fact[],
    subjects: ["before", "after"],
    callouts: [changesCallout(comparison.sentences), cautionCallout(cautionsOfBoth(before, after, comparison))],
    sections: [{ title: "Before and after", plots, tables: [sideBySide(comparison.differences)] }],
  };
  const footer = `A change under ${formatPercent(LEAST_CHANGE)} is taken for noise. One run of each cannot show that a larger one will repeat.`;
  return { parts: [part], footer };
}
