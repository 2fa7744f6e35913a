import { counted, formatSeconds } from "../../../common/text/format.ts";
import { groupBy, present } from "../results/rows.ts";
import type { Analysis, RunAnalysis } from "./analysis.ts";
import type { Plot } from "./experiments/analyzer.ts";
import { ANALYZERS } from "./experiments/index.ts";
import { comparisonTable, type Table, tablesOf } from "./tables.ts";

export interface Section {
  name: string;
  question: string;
  answers: string[];
  plots: Plot[];
  tables: Table[];
}

/** One run, or the changes between two: what the terminal, Markdown and HTML all show. */
export interface Part {
  title: string;
  simulated: boolean;
  targets: string[];
  facts: [name: string, value: string][];
  advice: string[];
  cautions: string[];
  sections: Section[];
}

export const SIMULATED = "Simulated: these figures come from the built-in simulator and describe no real hardware.";
export const READING_GUIDE =
  "Times are medians unless named otherwise. Brackets hold 95% intervals; for a saturation rate, the range that the search left.";

function factsOf({ manifest }: RunAnalysis): Part["facts"] {
  if (!manifest) return [];
  const { startedAt, durationSeconds, rows, seed, versions, targets, hardware, settings } = manifest;
  const requests = Object.values(rows).reduce((total, count) => total + count, 0);
  const devices = hardware.flatMap(({ name, devices }) =>
    groupBy(devices, ({ model }) => model ?? "").map(
      (same) => `${same.length} × ${same[0].model ?? "device"} (${name})`,
    ),
  );
  return [
    [
      "Run",
      `${startedAt.slice(0, 16).replace("T", " ")} UTC, ${formatSeconds(Math.round(durationSeconds))}, ${counted(requests, "request")}, seed ${seed}, accelens ${versions.accelens}`,
    ],
    [
      "Request",
      `${settings.promptTokens} prompt and ${settings.outputTokens} output tokens, unless a step says otherwise`,
    ],
    ...targets.map(({ name, url, model, server }): [string, string] => [
      name,
      present([url, model, server]).join(", "),
    ]),
    ...(devices.length > 0 ? [["Devices", devices.join(", ")] as [string, string]] : []),
  ];
}

export function partsOf({ runs, changes }: Analysis): Part[] {
  const parts = runs.map((run, at) => ({
    title: changes ? `${at === 0 ? "First" : "Second"} run: ${run.path}` : `Probe results: ${run.path}`,
    simulated: run.manifest?.simulated ?? false,
    targets: run.targets,
    facts: factsOf(run),
    advice: run.advice,
    cautions: run.flags.map(({ text }) => text),
    sections: run.experiments.map((one) => ({
      name: one.experiment,
      question: ANALYZERS[one.experiment].question,
      answers: one.answers,
      plots: one.plots.filter(({ series }) => series.some(({ points }) => points.length > 0)),
      tables: tablesOf(one),
    })),
  }));
  if (!changes) return parts;
  const sections = changes.experiments.map(({ experiment, answers, comparisons }) => ({
    name: experiment,
    question: "What changed in the second run?",
    answers,
    plots: [],
    tables: comparisonTable(comparisons, true),
  }));
  const comparison = {
    title: `Changes from ${runs[0]?.path} to ${runs[1]?.path}`,
    simulated: parts.some(({ simulated }) => simulated),
    targets: runs[1]?.targets ?? [],
    facts: [],
    advice: [],
    cautions: changes.flags.map(({ text }) => text),
    sections,
  };
  return [comparison, ...parts];
}
