import { writeFileSync } from "node:fs";
import { basename } from "node:path";
import { messageOf } from "../../../common/errors.ts";
import { type Settings, UsageError } from "../../../common/settings/setting.ts";
import { printable } from "../../../common/text/printable.ts";
import { MANIFEST_FILE } from "../results/rows.ts";
import { analyze } from "./analysis.ts";
import { readRun } from "../read/run.ts";
import { renderHtml } from "./render/html.ts";
import { renderJson } from "./json.ts";
import { renderMarkdown } from "./render/markdown.ts";
import { type Part, partsOf } from "./report.ts";
import { renderTerminal } from "./render/terminal.ts";
import * as flags from "../settings/analyze.ts";

function print(parts: readonly Part[], tables: boolean): void {
  const { isTTY, columns } = process.stdout;
  const look = { columns: isTTY ? columns || 80 : undefined, colour: isTTY && process.stdout.hasColors(), tables };
  process.stdout.write(renderTerminal(parts, look));
}

function writeReport(file: string, parts: readonly Part[]): void {
  try {
    writeFileSync(file, renderHtml(parts));
  } catch (error) {
    throw new Error(`cannot write the report: ${messageOf(error)}`);
  }
}

/** Ends a probe with its answers and its report. Returns whether every experiment got replies from every target. */
export function concludeRun(folder: string, reportFile: string): boolean {
  const analysis = analyze(readRun(folder));
  const parts = partsOf(analysis);
  print(parts, parts[0]?.sections.length === 1);
  writeReport(reportFile, parts);
  return analysis.runs.every(({ silentTargets }) => silentTargets.length === 0);
}

export function analyzeCommand(setting: Settings, [first = "", second]: readonly string[]): number {
  const [json, markdown, html] = [setting(flags.json), setting(flags.markdown), setting(flags.html)];
  if (json && markdown) throw new UsageError("--json and --markdown both print to stdout; give one of them");
  if (html && (/\.csv$/i.test(html) || basename(html) === MANIFEST_FILE)) {
    throw new UsageError("--html accepts the name of a page, such as report.html, and never overwrites results");
  }
  const analysis = analyze(readRun(first), second === undefined ? undefined : readRun(second));
  const parts = partsOf(analysis);
  if (html) writeReport(html, parts);
  if (json) process.stdout.write(renderJson(analysis));
  else if (markdown) process.stdout.write(renderMarkdown(parts));
  else print(parts, !setting(flags.brief));
  if (html) process.stderr.write(`Report: ${printable(html)}\n`);
  return 0;
}
