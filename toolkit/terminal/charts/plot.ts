import type { Area } from "../grid.ts";
import { clamp } from "../layout.ts";
import { INK_MASK, type Style, TEXT } from "../style.ts";
import type { Scale, Series } from "./scale.ts";

export interface Trace {
  series: Series;
  scale: Scale;
  /** An ink, without attributes. */
  style: Style;
  /** A legend that cannot name every trace names this one first. */
  important?: boolean;
}

const BRAILLE = 0x2800;
/** A cell has two columns of four dots. Their bits, row by row. */
const DOT_BITS = [0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80];

/** Visits every dot of a series' line. The line breaks where a reading is absent. */
function eachDot(
  windowMs: number,
  { series, scale }: Trace,
  width: number,
  height: number,
  dot: (x: number, y: number) => void,
): void {
  let lastX = Number.NaN;
  let lastY = Number.NaN;
  series.each((value, age) => {
    const x = Math.round((width - 1) * clamp(1 - age / windowMs, 0, 1));
    const y = Math.round((height - 1) * clamp((scale.high - value) / (scale.high - scale.low), 0, 1));
    if (!Number.isNaN(y)) dot(x, y);
    // An absent value at either end makes `steps` NaN, so nothing joins the two and the line breaks.
    const steps = Math.max(Math.abs(x - lastX), Math.abs(y - lastY));
    for (let step = 1; step < steps; step++) {
      dot(Math.round(lastX + ((x - lastX) * step) / steps), Math.round(lastY + ((y - lastY) * step) / steps));
    }
    lastX = x;
    lastY = y;
  });
}

/** Of the inks whose bits are set in `inks`, the one whose turn it is. */
function inkAt(inks: number, turn: number): Style {
  const passing: Style[] = [];
  for (let ink = 0; inks >>> ink !== 0 && ink <= INK_MASK; ink++) {
    if (inks & (1 << ink)) passing.push(ink);
  }
  return passing[turn % passing.length] ?? TEXT;
}

/** Draws lines in braille. Where several share a cell it keeps all their dots, and they take turns to colour it. */
export function drawPlot(area: Area, windowMs: number, traces: readonly Trace[]): void {
  const { width, height } = area;
  if (!area.visible) return;
  const dots = new Uint8Array(width * height);
  // One bit for each ink that passes through a cell.
  const inks = new Uint32Array(width * height);
  for (const trace of traces) {
    eachDot(windowMs, trace, width * 2, height * 4, (x, y) => {
      const cell = (y >> 2) * width + (x >> 1);
      dots[cell] = (dots[cell] ?? 0) | (DOT_BITS[(y & 3) * 2 + (x & 1)] ?? 0);
      inks[cell] = (inks[cell] ?? 0) | (1 << trace.style);
    });
  }
  for (let x = 0; x < width; x++) {
    // Turns pass along the line, whether it runs across or down.
    let turn = x;
    for (let y = 0; y < height; y++) {
      const passing = inks[y * width + x] ?? 0;
      if (passing !== 0) area.put(x, y, BRAILLE | (dots[y * width + x] ?? 0), inkAt(passing, turn));
      const isShared = passing !== 0 && !Number.isInteger(Math.log2(passing));
      turn = isShared ? turn + 1 : x;
    }
  }
}
