// The table that every report is made of, and its forms: terminal text, Markdown and HTML.
// All strings in a table are plain text. Each form escapes them, so callers never do.
import { escapeHtml, escapeMarkdown } from "./text/escape.ts";
import { ABSENT } from "./text/format.ts";
import { printable } from "./text/printable.ts";
import { widthOf } from "./text/width.ts";
import { wrapWords } from "./text/wrap.ts";

export interface TableRow {
  cells: readonly string[];
  /** Sentences that belong to the row but are too long for a cell. Missing ones are skipped. */
  remarks?: readonly (string | undefined)[];
  alarm?: "critical" | "warning";
}

export interface Table {
  /** The forms below leave the title out, because each page has its own kind of heading. */
  title: string;
  columns: readonly string[];
  rows: readonly TableRow[];
  /** The numbers, from 0, of the columns that are aligned to the right. */
  rightAligned?: readonly number[];
  /** The sentence that takes the place of a table without rows. Without it, such a table is left out. */
  empty?: string;
}

export type TableColumn<Item> = readonly [title: string, cell: (item: Item) => string | undefined];

/** A table with one row for each item. A column in which every cell is absent is left out. */
export function tableOf<Item>(title: string, items: readonly Item[], columns: readonly TableColumn<Item>[]): Table {
  const filled = columns.filter(([, cell]) => items.some((item) => (cell(item) ?? ABSENT) !== ABSENT));
  return {
    title,
    columns: filled.map(([name]) => name),
    rows: items.map((item) => ({ cells: filled.map(([, cell]) => cell(item) ?? ABSENT) })),
  };
}

/** Whether a page should show the table, and so its title. */
export function hasContent(table: Table): boolean {
  return table.rows.length > 0 || table.empty !== undefined;
}

function remarksOf(row: TableRow): string[] {
  return (row.remarks ?? []).flatMap((remark) => remark || []);
}

function hasRemarks(table: Table): boolean {
  return table.rows.some((row) => remarksOf(row).length > 0);
}

/** Lines of aligned columns. Every cell is made printable. `rightAligned` lists column numbers. */
export function alignColumns(rows: readonly (readonly string[])[], rightAligned: readonly number[] = []): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const pad = (cell: string, column: number): string => {
    const space = " ".repeat((widths[column] ?? 0) - widthOf(cell));
    return rightAligned.includes(column) ? space + cell : cell + space;
  };
  return cells.map((row) => row.map(pad).join("  ").trimEnd());
}

const REMARK_INDENT = "      ";

/**
 * The table for a terminal: the column names, then each row with its remarks under it. Lines are indented by two
 * columns, where a row with an alarm has a `!`. Remarks are wrapped at `columns`; a pipe should leave that out, so that
 * grep finds whole sentences.
 */
export function tableAsText(table: Table, columns: number = Number.POSITIVE_INFINITY): string[] {
  if (table.rows.length === 0) return table.empty === undefined ? [] : wrapWords(table.empty, columns, { lead: "  " });
  const [head, ...lines] = alignColumns([table.columns, ...table.rows.map((row) => row.cells)], table.rightAligned);
  const body = table.rows.flatMap((row, index) => [
    `${row.alarm ? "!" : " "} ${lines[index]}`,
    ...remarksOf(row).flatMap((remark) => wrapWords(remark, columns, { lead: REMARK_INDENT })),
  ]);
  return [`  ${head}`, ...body];
}

/** The table in GitHub's Markdown, with no final line break. Remarks take a last column. */
export function tableAsMarkdown(table: Table): string {
  if (table.rows.length === 0 && table.empty !== undefined) return escapeMarkdown(table.empty);
  const withRemarks = hasRemarks(table);
  const line = (cells: readonly string[]): string => `| ${cells.map(escapeMarkdown).join(" | ")} |`;
  const columns = withRemarks ? [...table.columns, "Remarks"] : table.columns;
  const rule = columns.map((_, column) => (table.rightAligned?.includes(column) ? "--:" : "---"));
  const body = table.rows.map((row) => line(withRemarks ? [...row.cells, remarksOf(row).join(" ")] : row.cells));
  return [line(columns), `|${rule.join("|")}|`, ...body].join("\n");
}

/**
 * The table as one HTML element, for the page's own style sheet. A row with an alarm has the class `critical` or
 * `warning`, remarks take a last cell of the class `remarks`, and the sentence for no rows has the class `empty`.
 */
export function tableAsHtml(table: Table): string {
  if (table.rows.length === 0 && table.empty !== undefined) return `<p class="empty">${escapeHtml(table.empty)}</p>`;
  const withRemarks = hasRemarks(table);
  const columns = withRemarks ? [...table.columns, ""] : table.columns;
  const head = columns.map((column) => `<th>${escapeHtml(column)}</th>`).join("");
  const body = table.rows.map((row) => {
    const cells = row.cells.map((cell) => `<td>${escapeHtml(cell)}</td>`);
    if (withRemarks) cells.push(`<td class="remarks">${remarksOf(row).map(escapeHtml).join("<br>")}</td>`);
    return `<tr${row.alarm ? ` class="${row.alarm}"` : ""}>${cells.join("")}</tr>`;
  });
  return ["<table>", `<tr>${head}</tr>`, ...body, "</table>"].join("\n");
}
