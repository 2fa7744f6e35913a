import { eastAsianWidth } from "get-east-asian-width";
import { printable } from "./text/printable.ts";

const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u;

/** Terminal columns that one code point takes. */
export function columnsOf(codePoint: number): number {
  // Latin text and box drawing are most of what is measured.
  if (codePoint < 0x300 || (codePoint >= 0x2500 && codePoint <= 0x25fc)) return 1;
  return ZERO_WIDTH.test(String.fromCodePoint(codePoint)) ? 0 : eastAsianWidth(codePoint);
}

export function widthOf(text: string): number {
  let width = 0;
  for (const character of text) width += columnsOf(character.codePointAt(0) ?? 0);
  return width;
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
