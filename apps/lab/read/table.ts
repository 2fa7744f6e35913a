import { CsvError, parse } from "csv-parse/sync";
import { COLUMNS, type RequestRow } from "../results/rows.ts";

const SEPARATORS = [",", ";", "\t", "|"];
/** A title, or Excel's `sep=` line, may stand above the header. */
const HEADER_WITHIN_LINES = 20;
const OPTIONAL: readonly Field[] = ["kind", "cachedTokens", "httpStatus", "detail"];

export type Field = keyof RequestRow;

export interface CsvLine {
  number: number;
  cell(field: Field): string;
}

export class LineError extends Error {
  constructor(line: number, cause: string) {
    super(`line ${line}: ${cause}`);
  }
}

/** Without case, spaces and punctuation, which spreadsheets and people change. */
export function plain(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, "");
}

const FIELDS = new Map((Object.keys(COLUMNS) as Field[]).map((field) => [plain(COLUMNS[field]), field]));

function findHeader(lines: readonly string[]): { at: number; separator: string } {
  for (const [at, line] of lines.entries()) {
    for (const separator of SEPARATORS) {
      const fields = line.split(separator).map((name) => FIELDS.get(plain(name)));
      if (fields.filter(Boolean).length >= 3) return { at, separator };
    }
  }
  throw new LineError(1, `expected a header with the columns ${Object.values(COLUMNS).slice(0, 4).join(", ")}, …`);
}

/** The lines below the header, however the columns are ordered and separated. Lines end in `\n`. */
export function readTable(text: string): CsvLine[] {
  const top = text.split("\n", HEADER_WITHIN_LINES);
  const { at, separator } = findHeader(top);
  const lines: CsvLine[] = [];
  let header: string[] | undefined;
  let columns = new Map<Field, number>();
  let previous = at;

  function takeHeader(names: string[]): void {
    header = names;
    const known = names.flatMap((name, column) => {
      const field = FIELDS.get(plain(name));
      return field ? [[field, column] as const] : [];
    });
    columns = new Map(known);
    const twice = known.find(([field, column]) => columns.get(field) !== column);
    if (twice) throw new LineError(at + 1, `the column ${COLUMNS[twice[0]]} appears twice`);
    const missing = [...FIELDS.values()].filter((field) => !columns.has(field) && !OPTIONAL.includes(field));
    if (missing.length > 0)
      throw new LineError(at + 1, `the header lacks ${missing.map((field) => COLUMNS[field]).join(", ")}`);
  }

  function take(cells: string[], number: number): void {
    const cell = (field: Field): string => cells[columns.get(field) ?? -1]?.trim() ?? "";
    if (!header) takeHeader(cells);
    else if (cells.slice(header.length).some((extra) => extra.trim() !== "")) {
      throw new LineError(number, `it has ${cells.length} cells, and the header has ${header.length}`);
    } else if (cells.some((one) => one.trim() !== "") && plain(cell("id")) !== "id") lines.push({ number, cell });
  }

  try {
    parse(text.slice(top.slice(0, at).join("\n").length + Math.min(at, 1)), {
      delimiter: separator,
      record_delimiter: "\n",
      relax_column_count: true,
      relax_quotes: true,
      ltrim: separator !== "\t",
      on_record(cells: string[], { lines: last }) {
        take(cells, previous + 1);
        previous = at + last;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new LineError(previous + 1, "a quotation mark is out of place or never closed");
  }
  return lines;
}
