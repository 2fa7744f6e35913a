// The results of the hardware check, and their files.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tableAsText } from "../../../common/table.ts";
import { printable } from "../../../common/text/printable.ts";
import type { Verification } from "../verify/format.ts";
import { summaryLines, valueText, verificationText } from "../verify/text.ts";
import type { LaneCheck } from "./lanes.ts";
import type { Slowdown } from "./slowdown.ts";

export const RESULTS_VERSION = 1;

export interface Step {
  name: string;
  /** `fail` is evidence against accelens. `unknown` is a step that broke, or had nothing to check. */
  result: "pass" | "measured" | "fail" | "unknown" | "skipped";
  detail: string;
  seconds: number;
}

export interface LoadResult {
  load: string;
  device?: string;
  /** Operations, elements or bytes, as the load counted them. */
  workPerSecond?: number;
  checks: LaneCheck[];
  verification: Verification;
}

export interface Results {
  version: typeof RESULTS_VERSION;
  steps: Step[];
  slowdown?: Slowdown;
  /** Taken before any load. */
  verification?: Verification;
  loads: LoadResult[];
}

function boundsText({ reading, least, most }: LaneCheck): string {
  if (most === undefined) return `at least ${valueText(reading, least)}`;
  if (least === undefined) return `at most ${valueText(reading, most)}`;
  return `${valueText(reading, least)} to ${valueText(reading, most)}`;
}

function laneLines(loads: readonly LoadResult[]): string[] {
  const rows = loads.flatMap(({ load, checks }) =>
    checks.map((check) => ({
      cells: [load, check.reading, check.result, valueText(check.reading, check.value), boundsText(check)],
      alarm: check.result === "fail" ? ("critical" as const) : undefined,
    })),
  );
  if (rows.length === 0) return [];
  const columns = ["LOAD", "READING", "RESULT", "ACCELENS", "EXPECTED"];
  return ["", "Known loads", ...tableAsText({ title: "", columns, rows })];
}

export function stepLine({ name, result, detail, seconds }: Step): string {
  return printable(`${result.toUpperCase().padEnd(8)} ${name} (${seconds.toFixed(0)} s): ${detail}`);
}

/** What follows the steps in the summary. */
export function detailLines({ verification, loads }: Results): string[] {
  const lines = verification ? ["", "Without a load", ...summaryLines(verification)] : [];
  for (const load of loads) lines.push("", `Under the load ${load.load}`, ...summaryLines(load.verification));
  return [...lines, ...laneLines(loads)];
}

/** Called after every step, so that a run that is cut off leaves all that it has found. */
export function writeResults(folder: string, results: Results): void {
  const write = (name: string, text: string): void => writeFileSync(join(folder, name), text);
  write("summary.txt", `${[...results.steps.map(stepLine), ...detailLines(results)].join("\n")}\n`);
  write("results.json", `${JSON.stringify(results, undefined, 2)}\n`);
  if (results.verification) write("verify.txt", verificationText(results.verification));
  const tables = results.loads.map(
    ({ load, verification }) => `Under the load ${load}\n${verificationText(verification)}`,
  );
  if (tables.length > 0) write("verify-under-load.txt", tables.join("\n"));
}
