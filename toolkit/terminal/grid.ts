import { columnsOf } from "../../common/text/width.ts";
import { FAINT, INVERSE, type Line, type Style, TEXT } from "./style.ts";
import { drawable, drawnWidth, lineWidth } from "./text.ts";

export const STYLE_SHIFT = 21;
export const CODE_MASK = (1 << STYLE_SHIFT) - 1;
export const BLANK = 32;
/** The right half of a wide character. */
export const COVERED = 0;
const ELLIPSIS = 0x2026;

/** One frame: a code point and a style for each cell, row by row. */
export class Grid {
  readonly width: number;
  readonly height: number;
  readonly cells: Uint32Array;

  constructor(width: number, height: number) {
    this.width = width;
    this.height = height;
    this.cells = new Uint32Array(width * height);
  }

  /** Empties the grid, and returns the whole of it as an area to draw in. */
  cleared(): Area {
    this.cells.fill(BLANK);
    return new Area(this, 0, 0, this.width, this.height, 0, this.height);
  }
}

/** A rectangle of a grid, with coordinates of its own. Nothing drawn through it lands outside it. */
export class Area {
  readonly width: number;
  readonly height: number;
  private readonly grid: Grid;
  private readonly left: number;
  private readonly top: number;
  /** The grid rows that show: a scrolled area is taller than they are. */
  private readonly firstRow: number;
  private readonly endRow: number;

  constructor(grid: Grid, left: number, top: number, width: number, height: number, firstRow: number, endRow: number) {
    this.grid = grid;
    this.left = left;
    this.top = top;
    this.width = Math.max(0, width);
    this.height = Math.max(0, height);
    this.firstRow = Math.max(firstRow, top);
    this.endRow = Math.min(endRow, top + this.height);
  }

  part(x: number, y: number, width = this.width - x, height = this.height - y): Area {
    const from = Math.max(0, x);
    const room = Math.min(width, this.width - from);
    return new Area(this.grid, this.left + from, this.top + y, room, height, this.firstRow, this.endRow);
  }

  row(y: number): Area {
    return this.part(0, y, this.width, 1);
  }

  get visible(): boolean {
    return this.width > 0 && this.endRow > this.firstRow;
  }

  /** The area's own column for a cell of the grid, or `undefined` when the cell is outside. */
  columnAt(gridX: number, gridY: number): number | undefined {
    const x = gridX - this.left;
    return x >= 0 && x < this.width && gridY >= this.firstRow && gridY < this.endRow ? x : undefined;
  }

  put(x: number, y: number, code: number, style: Style): void {
    const row = this.top + y;
    if (x < 0 || x >= this.width || row < this.firstRow || row >= this.endRow) return;
    const { cells, width } = this.grid;
    const index = row * width + this.left + x;
    // Half a wide character cannot be shown, so the other half goes too.
    if (cells[index] === COVERED) cells[index - 1] = BLANK;
    if (cells[index + 1] === COVERED) cells[index + 1] = BLANK;
    cells[index] = code === COVERED ? COVERED : code | (style << STYLE_SHIFT);
  }

  fill(x: number, y: number, count: number, glyph: string, style: Style = TEXT): void {
    const code = glyph.charCodeAt(0);
    const from = Math.max(0, x);
    const to = Math.min(this.width, x + count);
    const row = this.top + y;
    if (!(from < to) || row < this.firstRow || row >= this.endRow) return;
    // Only the ends can cut a wide character in half.
    this.put(from, y, code, style);
    this.put(to - 1, y, code, style);
    const start = row * this.grid.width + this.left;
    this.grid.cells.fill(code | (style << STYLE_SHIFT), start + from, start + to);
  }

  /** Returns the column after the text. Text that is cut ends in `…`. */
  text(x: number, y: number, text: string, style: Style = TEXT): number {
    let column = x;
    for (const character of drawable(text)) {
      const code = character.codePointAt(0) ?? BLANK;
      const cells = columnsOf(code);
      if (column + cells > this.width) {
        if (code === BLANK) continue;
        // A number that lost digits would read as another number.
        this.put(this.width - 1, y, ELLIPSIS, style);
        return this.width;
      }
      this.put(column, y, code, style);
      if (cells === 2) this.put(column + 1, y, COVERED, style);
      column += cells;
    }
    return column;
  }

  line(x: number, y: number, line: Line): number {
    let column = x;
    for (const span of line) column = this.text(column, y, span[0], span[1]);
    return column;
  }

  /** Draws against the right edge, and returns the column where the line starts. */
  lineRight(y: number, line: Line): number {
    const x = Math.max(0, this.width - lineWidth(line));
    this.line(x, y, line);
    return x;
  }

  centered(text: string, style: Style): void {
    this.text(Math.max(0, (this.width - drawnWidth(text)) >> 1), (this.height - 1) >> 1, text, style);
  }

  /** Marks the first row as selected. */
  highlight(): void {
    if (!this.visible) return;
    const start = this.firstRow * this.grid.width + this.left;
    const row = this.grid.cells.subarray(start, start + this.width);
    row.set(row.map((cell) => (cell === COVERED ? cell : (cell & CODE_MASK) | (INVERSE << STYLE_SHIFT))));
  }

  erase(): void {
    for (let y = 0; y < this.height; y++) this.fill(0, y, this.width, " ");
  }

  /** Draws a border with a title and a note in its top edge, and returns what is inside, less a margin. */
  box(title: Line, note: Line = [], style: Style = FAINT): Area {
    const right = this.width - 1;
    const bottom = this.height - 1;
    this.fill(1, 0, right - 1, "─", style);
    this.fill(1, bottom, right - 1, "─", style);
    for (let y = 0; y <= bottom; y++) {
      const sides = y === 0 ? "╭╮" : y === bottom ? "╰╯" : "││";
      this.put(0, y, sides.charCodeAt(0), style);
      this.put(right, y, sides.charCodeAt(1), style);
    }
    const edge = this.part(1, 0, right - 1, 1);
    const end = note.length > 0 ? edge.lineRight(0, [[" "], ...note, [" "]]) : edge.width;
    edge.part(0, 0, end).line(0, 0, [[" "], ...title, [" "]]);
    return this.part(2, 1, this.width - 4, this.height - 2);
  }
}
