import { experimentNames } from "../experiments/catalog.ts";
import { COLUMNS, FAILURES, type Outcome, PHASES, type RequestRow } from "../results/rows.ts";
import { type DecimalMark, isAmbiguous, markShownBy, parseNumber } from "./numbers.ts";
import { type CsvLine, type Field, LineError, plain, readTable } from "./table.ts";

const FRACTIONAL: readonly Field[] = ["scheduledMs", "sentMs", "endedMs", "ttftMs", "tpotMs", "e2eMs", "level"];
const OUTCOMES = ["ok", ...Object.keys(FAILURES)] as Outcome[];

/** One file has one decimal mark, and nearly every line shows which. */
function decimalMarkOf(lines: readonly CsvLine[]): DecimalMark | undefined {
  const votes = { ".": 0, ",": 0 };
  for (const line of lines) {
    for (const field of FRACTIONAL) {
      const mark = markShownBy(line.cell(field));
      if (mark) votes[mark]++;
    }
  }
  if (votes["."] + votes[","] === 0) return undefined;
  return votes[","] > votes["."] ? "," : ".";
}

function rowOf(line: CsvLine, mark: DecimalMark | undefined): RequestRow {
  const refuse = (field: Field, problem: string): never => {
    const cell = line.cell(field);
    throw new LineError(
      line.number,
      `${COLUMNS[field]} is ${cell === "" ? "empty" : `"${cell.slice(0, 40)}"`}, ${problem}`,
    );
  };
  const text = (field: Field): string | undefined => line.cell(field) || undefined;
  const choice = <T extends string>(field: Field, choices: readonly T[]): T =>
    choices.find((one) => plain(one) === plain(line.cell(field))) ?? refuse(field, `not one of ${choices.join(", ")}`);
  const number = (field: Field): number | undefined => {
    const cell = line.cell(field);
    if (cell === "") return undefined;
    if (!mark && isAmbiguous(cell)) refuse(field, "which has two readings; save it without thousands separators");
    const form = mark === "," ? "a decimal comma" : "a decimal point";
    return (
      parseNumber(cell, mark ?? ".") ?? refuse(field, `not a number from 0 up with ${form}, as in the rest of the file`)
    );
  };
  const count = (field: Field): number | undefined => {
    const value = number(field);
    return value === undefined || Number.isInteger(value) ? value : refuse(field, "not a whole number");
  };
  const needed = <T>(field: Field, read: (field: Field) => T | undefined): T =>
    read(field) ?? refuse(field, "but every request has one");

  const outcome = choice("outcome", OUTCOMES);
  const timed = (field: Field): number => number(field) ?? refuse(field, "though the outcome is ok");
  return {
    id: needed("id", count),
    experiment: choice("experiment", experimentNames()),
    target: needed("target", text),
    step: needed("step", text),
    level: number("level"),
    round: needed("round", count),
    phase: choice("phase", PHASES),
    kind: text("kind"),
    scheduledMs: needed("scheduledMs", number),
    sentMs: needed("sentMs", number),
    endedMs: needed("endedMs", number),
    ...(outcome === "ok" && { ttftMs: timed("ttftMs"), tpotMs: number("tpotMs"), e2eMs: timed("e2eMs") }),
    promptTokens: count("promptTokens"),
    outputTokens: count("outputTokens"),
    cachedTokens: count("cachedTokens"),
    outcome,
    httpStatus: count("httpStatus"),
    detail: text("detail")?.replace(/^'(?=[\s"]*[=+\-@])/, ""),
  };
}

/** Reads an experiment's CSV, also after a spreadsheet has saved it. Throws a `LineError` for what it cannot read. */
export function parseRows(text: string): RequestRow[] {
  const lines = readTable(text);
  const mark = decimalMarkOf(lines);
  const seen = new Map<number, number>();
  return lines.map((line) => {
    const row = rowOf(line, mark);
    const first = seen.get(row.id);
    if (first !== undefined) throw new LineError(line.number, `request ${row.id} is already on line ${first}`);
    seen.set(row.id, line.number);
    return row;
  });
}
