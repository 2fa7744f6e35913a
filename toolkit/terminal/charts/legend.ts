import { BOLD, type Line, MUTED } from "../style.ts";
import { clipped, drawnWidth, firstFit, joined, lineWidth, packed } from "../text.ts";
import { formatIn, type Unit } from "../units.ts";
import type { Trace } from "./plot.ts";
import { scaleText } from "./scale.ts";

export interface Legend {
  traces: Trace[];
  /** Nothing else on the screen states the scales. */
  statesScales?: boolean;
}

function itemsOf({ traces, statesScales }: Legend): Line[] {
  return traces.map(({ series: { label, unit, now }, scale, style }): Line => {
    const range = statesScales && unit !== "ratio" ? ` (${scaleText(unit, scale)})` : "";
    return [
      [`${label} `, style],
      [formatIn(unit, now), style | BOLD],
      [range, MUTED],
    ];
  });
}

function importantFirst(legend: Legend): Legend {
  const important = legend.traces.filter((trace) => trace.important);
  const others = legend.traces.filter((trace) => !trace.important);
  return { ...legend, traces: [...important, ...others] };
}

const LEAST_LABEL = 3;

function abbreviated([label, value]: Line, width: number): Line {
  if (!label || !value) return [];
  const room = Math.max(LEAST_LABEL, width - drawnWidth(value[0]) - 1);
  return [[`${clipped(label[0].trimEnd(), room)} `, label[1]], value];
}

/** As many as fit, and a count of the others. A value never goes without its name: charts differ in their series. */
function shortened(items: readonly Line[], width: number): Line {
  if (lineWidth(joined(items)) <= width) return joined(items);
  const some = packed(items, lineWidth, width, 1)[0] ?? [];
  const more: Line[] = some.length < items.length ? [[[`+${items.length - some.length}`, MUTED]]] : [];
  return firstFit(width, joined([...some, ...more], [" "]), joined(some, [" "]), abbreviated(some[0] ?? [], width), []);
}

export function lineLegend(legend: Legend, width: number): Line {
  const items = itemsOf(legend);
  return shortened(lineWidth(joined(items)) <= width ? items : itemsOf(importantFirst(legend)), width);
}

const VALUE_WIDTHS: Partial<Record<Unit, number>> = { ratio: 4, bytes: 8, "bytes/s": 10, watts: 5, count: 5, "/s": 7 };

export interface BoxLegend {
  edge: Line;
  lines: Line[];
}

/** The legend of a box: in its top edge when it fits there, else in at most `most` lines inside, else in both. */
export function boxLegend(legend: Legend, edgeWidth: number, width: number, most: number): BoxLegend {
  const inOrder = layOut(legend, edgeWidth, width, most);
  const important = legend.traces.find((trace) => trace.important);
  if (!important) return inOrder;
  const isNamed = [inOrder.edge, ...inOrder.lines].flat().some(([text]) => text === `${important.series.label} `);
  return isNamed ? inOrder : layOut(importantFirst(legend), edgeWidth, width, most);
}

function layOut(legend: Legend, edgeWidth: number, width: number, most: number): BoxLegend {
  const items = itemsOf(legend);
  // Room is kept for the widest values, or the plot would change height with them.
  const padded = items.map((item, index): Line => {
    const widest = VALUE_WIDTHS[legend.traces[index]?.series.unit ?? "ratio"] ?? 0;
    return [...item, [" ".repeat(Math.max(0, widest - (item[1]?.[0].length ?? 0)))]];
  });
  if (most < 1 || lineWidth(joined(padded, [" "])) <= edgeWidth)
    return { edge: shortened(items, edgeWidth), lines: [] };
  const rowsFrom = (start: number): Line[][] => packed(padded.slice(start), lineWidth, width, 2);
  const fitsEdge = lineWidth(padded[0] ?? []) <= edgeWidth;
  const inEdge = rowsFrom(0).length > most && fitsEdge ? (packed(padded, lineWidth, edgeWidth, 1)[0]?.length ?? 0) : 0;
  const rows = rowsFrom(inEdge);
  const lines = rows.slice(0, most - 1).map((row) => joined(row));
  const rest = items.slice(inEdge + rows.slice(0, most - 1).flat().length);
  if (rest.length > 0) lines.push(shortened(rest, width));
  return { edge: shortened(items.slice(0, inEdge), edgeWidth), lines };
}
