import { existsSync } from "node:fs";
import { UsageError } from "../../../common/settings/setting.ts";
import { printable } from "../../../common/text/printable.ts";
import { isRecording } from "../../../toolkit/clients/recording/is-recording.ts";
import { reportAsMarkdown } from "../../../toolkit/report/markdown.ts";
import { printReport, saveReportAsHtml } from "../../../toolkit/report/output.ts";
import { printJson } from "../../../toolkit/report/print.ts";
import { compare } from "./compare.ts";
import { plainAnalysis } from "./json.ts";
import { cautionsOfBoth, comparisonReport, summaryReport } from "./report.ts";
import { summarize } from "./summary.ts";

export interface AnalysisForms {
  json: boolean;
  markdown: boolean;
  brief: boolean;
  html: string | undefined;
}

/** A long recording takes a while to read, so mistakes are looked for first. */
function checkCall(paths: readonly string[], { json, markdown, html }: AnalysisForms): void {
  if (json && markdown) throw new UsageError("--json and --markdown both print to stdout; give one of them");
  if (html && isRecording(html))
    throw new UsageError("--html accepts the name of a page, and never overwrites a recording");
  const missing = paths.find((path) => !existsSync(path));
  if (missing !== undefined) throw new Error(`cannot read ${missing}: there is no such file`);
  const recording = paths.find(isRecording);
  const other = paths.find((path) => !isRecording(path));
  if (recording && other) {
    throw new UsageError(
      `${recording} is a recording and ${other} is not; compare two recordings, or the results of two probes`,
    );
  }
}

export function analyzeRecordings([first = "", second]: readonly string[], forms: AnalysisForms): void {
  checkCall(second === undefined ? [first] : [first, second], forms);
  const before = summarize(first);
  let report = summaryReport(before);
  let plain = plainAnalysis([before]);
  if (second !== undefined) {
    const after = summarize(second);
    const comparison = compare(before, after);
    report = comparisonReport(before, after, comparison);
    plain = plainAnalysis([before, after], comparison, cautionsOfBoth(before, after, comparison));
  }
  if (forms.html) saveReportAsHtml(forms.html, report);
  if (forms.json) printJson(plain);
  else if (forms.markdown) process.stdout.write(reportAsMarkdown(report));
  else printReport(process.stdout, report, { brief: forms.brief });
  if (forms.html) process.stderr.write(`Report: ${printable(forms.html)}\n`);
}
