import { CsvError, parse } from "csv-parse/sync";
import { messageOf } from "../../common/errors.ts";
import { UsageError } from "../../common/settings/setting.ts";
import { oneOf } from "../../common/settings/values.ts";
import { printable } from "../../common/text/printable.ts";
import { readTextFile } from "../../common/text-file.ts";
import type { Counter } from "./dcgm.ts";

const MAX_FILE_BYTES = 256 * 1024;
const MAX_HELP_LENGTH = 500;
const TYPES = oneOf(["gauge", "counter", "label"]);
const FIELD_NAME = /^DCGM_\w{1,100}$/i;
/** A comment, a row of empty cells, or Excel's `sep=;`. A comment may hold a stray quote, so no parser sees it. */
const NO_ROW = /^[\s\ufffd,;|"]*(#|$)|^"?sep=.?"?$/i;

export interface CountersError {
  line?: number;
  cause: string;
}

/** Those that are not empty: spreadsheets pad rows, and people align columns with tabs. */
function cellsOf(line: string): string[] | undefined {
  try {
    const [record = []] = parse(line.trim(), { delimiter: [",", ";", "\t", "|"], trim: true, relax_quotes: true });
    return record.map((cell) => cell.trim()).filter((cell) => cell !== "");
  } catch (error) {
    if (error instanceof CsvError) return undefined;
    throw error;
  }
}

function isHeader([name = "", type = ""]: string[]): boolean {
  return /type/i.test(type) && !/^DCGM_(FI|EXP)_/i.test(name);
}

function quoted(text: string): string {
  return JSON.stringify(printable(text.slice(0, 60)));
}

/** A row that was pasted from a web page is padded with no-break spaces, which a Latin-1 file gives us as U+FFFD. */
function withoutPadding(cell: string): string {
  return cell.replaceAll("\ufffd", " ").trim();
}

/** A row's counter, or what is wrong with it. */
function counterOf([nameCell = "", typeCell = "", ...help]: string[]): Counter | string {
  const name = withoutPadding(nameCell);
  const typeText = withoutPadding(typeCell);
  if (!FIELD_NAME.test(name)) {
    return `${quoted(name)} is no DCGM field; a row is FIELD, TYPE, HELP, and a comment starts with #`;
  }
  const type = TYPES.parse(typeText);
  if (!type) return `the type of ${name} must be ${TYPES.accepts}${typeText ? `, not ${quoted(typeText)}` : ""}`;
  return { name: name.toUpperCase(), type, help: printable(help.join(", ")).slice(0, MAX_HELP_LENGTH) || undefined };
}

/** Reads dcgm-exporter's counters format: rows of field, type and help. Lines end in `\n`. */
export function parseCounters(text: string): Counter[] | CountersError {
  const counters: Counter[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (NO_ROW.test(line)) continue;
    const cells = cellsOf(line);
    if (cells && isHeader(cells)) continue;
    const counter = cells ? counterOf(cells) : "a quoted cell must end in a quote, on the same line";
    if (typeof counter === "string") return { line: index + 1, cause: counter };
    counters.push(counter);
  }
  return counters.some(({ type }) => type !== "label") ? counters : { cause: "it has no gauge or counter row" };
}

function textOf(file: string): string {
  try {
    return readTextFile(file, MAX_FILE_BYTES);
  } catch (error) {
    throw new UsageError(`--dcgm-counters: ${messageOf(error)}`);
  }
}

export function readCounters(file: string): Counter[] {
  const counters = parseCounters(textOf(file));
  if (Array.isArray(counters)) return counters;
  throw new UsageError(`--dcgm-counters: ${file}${counters.line ? `, line ${counters.line}` : ""}: ${counters.cause}`);
}
