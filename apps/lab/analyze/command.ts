import { basename } from "node:path";
import { type Settings, UsageError } from "../../../common/settings/setting.ts";
import { printable } from "../../../common/text/printable.ts";
import { reportAsMarkdown } from "../../../toolkit/report/markdown.ts";
import { printReport, saveReportAsHtml } from "../../../toolkit/report/output.ts";
import { readRun } from "../read/run.ts";
import { MANIFEST_FILE } from "../results/rows.ts";
import * as flags from "../settings/analyze.ts";
import { analyze } from "./analysis.ts";
import { renderJson } from "./json.ts";
import { reportOf } from "./report.ts";

/** Ends a probe with its answers and its report. Returns whether every experiment got replies from every target. */
export function concludeRun(folder: string, reportFile: string): boolean {
  const analysis = analyze(readRun(folder));
  const report = reportOf(analysis);
  // The tables of several experiments would fill many screens, so they are left to `analyze`.
  printReport(process.stdout, report, { conclusionsLast: true, brief: report.parts[0]?.sections.length !== 1 });
  saveReportAsHtml(reportFile, report);
  return analysis.runs.every(({ silentTargets }) => silentTargets.length === 0);
}

export function analyzeCommand(setting: Settings, [first = "", second]: readonly string[]): number {
  const json = setting(flags.json);
  const markdown = setting(flags.markdown);
  const html = setting(flags.html);
  if (json && markdown) throw new UsageError("--json and --markdown both print to stdout; give one of them");
  if (html && (/\.csv$/i.test(html) || basename(html) === MANIFEST_FILE)) {
    throw new UsageError("--html accepts the name of a page, such as report.html, and never overwrites results");
  }
  const analysis = analyze(readRun(first), second === undefined ? undefined : readRun(second));
  const report = reportOf(analysis);
  if (html) saveReportAsHtml(html, report);
  if (json) process.stdout.write(renderJson(analysis));
  else if (markdown) process.stdout.write(reportAsMarkdown(report));
  else printReport(process.stdout, report, { conclusionsLast: true, brief: setting(flags.brief) });
  if (html) process.stderr.write(`Report: ${printable(html)}\n`);
  return 0;
}
