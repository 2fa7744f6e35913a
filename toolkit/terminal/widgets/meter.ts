import type { Area } from "../grid.ts";
import { clamp } from "../layout.ts";
import { FAINT, type Span, type Style } from "../style.ts";
import { drawnWidth } from "../text.ts";
import { reading } from "../units.ts";

const LEAST_BAR = 3;
const PERCENT_WIDTH = 4;

/** Puts the value against the right edge, and returns the room that is left for a bar. */
export function barBeside(area: Area, value: Span, valueWidth: number): Area {
  area.lineRight(0, [value]);
  const width = area.width - Math.max(valueWidth, drawnWidth(value[0])) - 1;
  return area.part(0, 0, width < LEAST_BAR ? 0 : width, 1);
}

/** A bar and its value. An absent reading has no bar, so it never looks like 0. */
export function drawMeter(
  area: Area,
  ratio: number | undefined,
  style: Style,
  value: Span = reading("ratio", ratio),
  valueWidth = PERCENT_WIDTH,
): undefined {
  const bar = barBeside(area, value, valueWidth);
  if (ratio === undefined) return;
  const filled = Math.round(clamp(ratio, 0, 1) * bar.width);
  bar.fill(0, 0, filled, "■", style);
  bar.fill(filled, 0, bar.width - filled, "·", FAINT);
}
