import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { spreadsheetText } from "../../../common/text/escape.ts";
import type { RowChoice } from "./settings.ts";
import { type Cell, EXPORT_VERSION, type ExportTable, TABLES } from "./tables.ts";

/** Quoted, a semicolon does not split the cell in a spreadsheet that takes it for a separator. */
function csvCell(cell: Cell): string {
  if (typeof cell !== "string") return cell === undefined ? "" : String(cell);
  const text = spreadsheetText(cell);
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** JSON leaves C1 controls as they are, and a terminal would act on them. Some readers end a line at U+2028. */
function jsonCell(cell: Cell): string {
  if (typeof cell !== "string") return cell === undefined ? "null" : String(cell);
  const escaped = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(cell).replace(/[\u007f-\u009f\u2028\u2029]/g, escaped);
}

/** A driver can give NaN, which JSON cannot hold, and which means that there is no reading. */
function finiteOrAbsent(cell: Cell): Cell {
  return typeof cell === "number" && !Number.isFinite(cell) ? undefined : cell;
}

/** Turns snapshots into the lines of one table. */
export class RowEncoder {
  /** What the output starts with. JSON lines have no header. */
  readonly header: string;
  private readonly table: ExportTable;
  private readonly encode: (cell: Cell) => string;
  /** What stands before each cell: a comma, and in JSON the column's name. */
  private readonly prefixes: readonly string[];
  private readonly ending: string;

  constructor({ format, table }: RowChoice) {
    this.table = TABLES[table];
    const columns = ["time", "elapsed_seconds", "host", ...this.table.columns, "demo", "version"];
    if (format === "csv") {
      this.header = `${columns.join(",")}\n`;
      this.encode = csvCell;
      this.prefixes = columns.map((_, index) => (index === 0 ? "" : ","));
      this.ending = "\n";
    } else {
      this.header = "";
      this.encode = jsonCell;
      this.prefixes = columns.map((name, index) => `${index === 0 ? "{" : ","}"${name}":`);
      this.ending = "}\n";
    }
  }

  linesOf(snapshot: Snapshot, elapsedSeconds: number): string {
    const first = this.cells([new Date(snapshot.time).toISOString(), elapsedSeconds, snapshot.host.hostname], 0);
    const last = this.cells([snapshot.agent.demo, EXPORT_VERSION], this.prefixes.length - 2) + this.ending;
    const firstOwnColumn = this.prefixes.length - 2 - this.table.columns.length;
    let lines = "";
    for (const row of this.table.rowsOf(snapshot)) lines += first + this.cells(row, firstOwnColumn) + last;
    return lines;
  }

  private cells(cells: readonly Cell[], firstColumn: number): string {
    let text = "";
    let column = firstColumn;
    for (const cell of cells) text += `${this.prefixes[column++]}${this.encode(finiteOrAbsent(cell))}`;
    return text;
  }
}
