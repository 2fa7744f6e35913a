// The measures of a plot, and the marks that every kind of plot uses.
import { escapeHtml } from "../../../common/text/escape.ts";
import type { KnownPoint } from "./model.ts";
import type { Scale } from "./scale.ts";

export const WIDTH = 380;
export const HEIGHT = 230;
export const LEFT = 58;
export const RIGHT = WIDTH - 18;
export const TOP = 12;
export const BOTTOM = HEIGHT - 38;

/** What one kind of plot adds to the frame. */
export interface Drawing {
  xAxis: string;
  /** The SVG of each series, in their order. */
  marks: string[];
}

export function label(x: number, y: number, anchor: "start" | "middle" | "end", text: string): string {
  return `<text x="${x}" y="${y}" text-anchor="${anchor}">${escapeHtml(text)}</text>`;
}

export function whisker(x: number, point: KnownPoint<unknown>, y: Scale): string {
  const low = finiteOr(point.low, point.y);
  const high = finiteOr(point.high, point.y);
  return low === high ? "" : `<path class="whisker" d="M${x} ${y.at(low)}V${y.at(high)}"/>`;
}

function finiteOr(value: number | undefined, fallback: number): number {
  return value !== undefined && Number.isFinite(value) ? value : fallback;
}

export function tooltip(seriesName: string, place: string, point: KnownPoint<unknown>, y: Scale): string {
  return `<title>${escapeHtml(`${seriesName}, ${place}: ${point.note ?? y.format(point.y)}`)}</title>`;
}
