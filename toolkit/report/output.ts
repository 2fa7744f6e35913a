import { writeFileSync } from "node:fs";
import { messageOf } from "../../common/errors.ts";
import { reportAsHtml } from "./html.ts";
import type { Report } from "./model.ts";
import { reportAsText, type TextOptions } from "./text.ts";

/** A terminal that does not tell its size is taken to be this wide. */
const USUAL_COLUMNS = 80;

/** Prints the report, wrapped and in colour where the stream is a terminal. */
export function printReport(
  stream: NodeJS.WriteStream,
  report: Report,
  options: Pick<TextOptions, "brief" | "conclusionsLast"> = {},
): void {
  const terminal = stream.isTTY ? { columns: stream.columns || USUAL_COLUMNS, colour: stream.hasColors() } : {};
  stream.write(reportAsText(report, { ...options, ...terminal }));
}

export function saveReportAsHtml(file: string, report: Report): void {
  try {
    writeFileSync(file, reportAsHtml(report));
  } catch (error) {
    throw new Error(`cannot write the report: ${messageOf(error)}`);
  }
}
