import { columnsOf } from "../../common/text/width.ts";
import { BLANK, CODE_MASK, COVERED, type Grid, STYLE_SHIFT } from "./grid.ts";
import type { Style } from "./style.ts";
import { createPalette, type Look } from "./theme.ts";

const SYMBOLS = "●○◐⚠✗–∪°·…■□▪─━│┃╭╮╰╯←→↑↓◂▸▴▾└×’";
const STAND_INS = "*o~!x-U .~#=+-=|#++++<>^v<>^v`x'";
const ASCII = new Map([...SYMBOLS].map((symbol, index) => [symbol.charCodeAt(0), STAND_INS.charAt(index)]));

function asciiOf(code: number): string {
  if (code >> 8 !== 0x28) return ASCII.get(code) ?? "?".repeat(columnsOf(code));
  const [upper, lower] = [code & 0x1b, code & 0xe4];
  if (upper && lower) return code & 0x09 && code & 0xc0 ? "|" : "-";
  return upper ? "'" : ".";
}

function glyphOf(cell: number, unicode: boolean): string {
  const code = cell & CODE_MASK;
  if (code === COVERED) return "";
  return unicode || code < 127 ? String.fromCodePoint(code) : asciiOf(code);
}

/** A frame as lines of text, without trailing blanks. With no colour it holds no escape sequence at all. */
export function frameText({ cells, width, height }: Grid, look: Look): string {
  const select = look.depth === "none" ? (): string => "" : createPalette(look);
  let text = "";
  for (let start = 0; start < width * height; start += width) {
    let end = start + width;
    while (end > start && ((cells[end - 1] ?? 0) & CODE_MASK) === BLANK) end--;
    let style: Style = 0;
    for (const cell of cells.subarray(start, end)) {
      if (cell !== COVERED && cell >>> STYLE_SHIFT !== style) {
        style = cell >>> STYLE_SHIFT;
        text += select(style);
      }
      text += glyphOf(cell, look.unicode);
    }
    text += style === 0 ? "\n" : `${select(0)}\n`;
  }
  return text;
}

/** Turns each frame into the output that brings the terminal there from the frame before. A new one starts afresh. */
export function createPainter(look: Look): (grid: Grid) => string {
  const select = createPalette(look);
  let shown = new Uint32Array(0);
  let shownWidth = 0;
  return ({ cells, width }) => {
    let output = "";
    if (shown.length !== cells.length || shownWidth !== width) {
      shown = new Uint32Array(cells.length).fill(BLANK);
      shownWidth = width;
      output = "\x1b[0m\x1b[2J";
    }
    let [cursor, style] = [-1, -1];
    for (let index = 0; index < cells.length; index++) {
      const cell = cells[index] ?? BLANK;
      if (cell === shown[index] || cell === COVERED) continue;
      const column = index % width;
      // The cell after a wide character is addressed too, so a terminal with other widths cannot shift the row.
      if (index !== cursor || column === 0) output += `\x1b[${(index - column) / width + 1};${column + 1}H`;
      if (cell >>> STYLE_SHIFT !== style) {
        style = cell >>> STYLE_SHIFT;
        output += select(style);
      }
      output += glyphOf(cell, look.unicode);
      cursor = index + 1;
    }
    shown.set(cells);
    return output === "" ? "" : `\x1b[?2026h${output}\x1b[0m\x1b[?2026l`;
  };
}
