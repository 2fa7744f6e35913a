import { columnsOf } from "../../common/text/width.ts";
import { BLANK, CODE_MASK, COVERED, type Grid, STYLE_SHIFT } from "./grid.ts";
import type { Style } from "./style.ts";
import { createPalette, type Look } from "./theme.ts";

const SYMBOLS = "●○◐⚠✗–∪°·…■□▪─━│┃╭╮╰╯←→↑↓◂▸▴▾└×’Σ";
const STAND_INS = "*o~!x-U .~#=+-=|#++++<>^v<>^v`x'S";
const ASCII = new Map([...SYMBOLS].map((symbol, index) => [symbol.charCodeAt(0), STAND_INS.charAt(index)]));

// A braille character has one bit for each of its eight dots, which stand in four rows.
const TOP_DOTS = 0x09;
const UPPER_DOTS = 0x1b;
const LOWER_DOTS = 0xe4;
const BOTTOM_DOTS = 0xc0;

function asciiOf(code: number): string {
  const isBraille = code >= 0x2800 && code <= 0x28ff;
  if (!isBraille) return ASCII.get(code) ?? "?".repeat(columnsOf(code));
  if (code & TOP_DOTS && code & BOTTOM_DOTS) return "|";
  if (code & UPPER_DOTS && code & LOWER_DOTS) return "-";
  return code & UPPER_DOTS ? "'" : ".";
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
    let cursor = -1;
    let style = -1;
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
