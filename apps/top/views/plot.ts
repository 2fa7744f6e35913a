import type { Area } from "../../../toolkit/terminal/grid.ts";
import type { Style } from "../../../toolkit/terminal/style.ts";
import type { History, Track } from "../data/history.ts";
import { clamp } from "./layout.ts";

export interface Scale {
  low: number;
  high: number;
}

export interface Trace {
  track: Track;
  scale: Scale;
  /** An ink, without attributes. */
  style: Style;
}

const BRAILLE = 0x2800;
/** A cell has two columns of four dots. Their bits, row by row. */
const DOT_BITS = [0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80];

/** Visits every dot of a series' line. The line breaks where a reading is absent. */
function eachDot(
  history: History,
  { track, scale }: Trace,
  width: number,
  height: number,
  dot: (x: number, y: number) => void,
): void {
  let lastX = Number.NaN;
  let lastY = Number.NaN;
  history.each(track, (value, age) => {
    const x = Math.round((width - 1) * clamp(1 - age / history.windowMs, 0, 1));
    const y = Math.round((height - 1) * clamp((scale.high - value) / (scale.high - scale.low), 0, 1));
    if (!Number.isNaN(y)) dot(x, y);
    // With NaN on either end there are no steps.
    const steps = Math.max(Math.abs(x - lastX), Math.abs(y - lastY));
    for (let step = 1; step < steps; step++) {
      dot(Math.round(lastX + ((x - lastX) * step) / steps), Math.round(lastY + ((y - lastY) * step) / steps));
    }
    lastX = x;
    lastY = y;
  });
}

/** The one whose turn it is, of the inks whose bits are set. */
function inkAt(inks: number, turn: number): Style {
  let count = 0;
  for (let rest = inks; rest !== 0; rest &= rest - 1) count++;
  let left = inks;
  for (let skipped = 0; skipped < turn % count; skipped++) left &= left - 1;
  return 31 - Math.clz32(left & -left);
}

/** Draws lines in braille. Where several share a cell it keeps all their dots, and they take turns to colour it. */
export function drawPlot(area: Area, history: History, traces: readonly Trace[]): void {
  const { width, height } = area;
  if (!area.visible) return;
  const dots = new Uint8Array(width * height);
  // One bit for each ink that passes through a cell.
  const inks = new Uint32Array(width * height);
  for (const trace of traces) {
    eachDot(history, trace, width * 2, height * 4, (x, y) => {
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
      turn = passing & (passing - 1) ? turn + 1 : x;
    }
  }
}

const STEPS = [1, 1.5, 2, 3, 4, 5, 6, 8, 10];

/** The next round figure, counted in `unit`s. */
function roundedUp(value: number, unit: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(value / unit)) * unit;
  return (STEPS.find((step) => step * magnitude >= value) ?? 10) * magnitude;
}

/** A range that starts at 0 or below and holds every reading of these series, which have one unit. */
export function scaleOf(history: History, tracks: readonly Track[]): Scale {
  const unit = tracks[0]?.kind.unit;
  if (unit === "ratio") return { low: 0, high: 1 };
  let [low, high] = [0, unit === "celsius" ? 100 : 0];
  for (const track of tracks) {
    history.each(track, (value) => {
      if (value < low) low = value;
      if (value > high) high = value;
    });
  }
  const binary = unit?.startsWith("bytes") ? 1024 ** Math.floor(Math.log2(Math.max(1, high)) / 10) : 1;
  const top = high > 0 ? roundedUp(high, binary) : 1;
  return { low: low < 0 ? -roundedUp(-low, 1) : 0, high: binary > 1 && top >= 1000 * binary ? 1024 * binary : top };
}
