import type { Controls } from "../controls.ts";
import type { Area } from "../grid.ts";
import { share } from "../layout.ts";
import { FAINT, type Line, MUTED } from "../style.ts";
import { lineWidth } from "../text.ts";
import { spanText } from "../units.ts";
import { drawScrollbar, scrolled } from "../widgets/scroll.ts";
import { boxLegend, type Legend, lineLegend } from "./legend.ts";
import { drawPlot } from "./plot.ts";

export interface Chart extends Legend {
  title: Line;
}

/** Labels a row that is as wide as the plot. */
function drawTimeAxis(row: Area, windowMs: number): void {
  const parts = row.width >= 90 ? 4 : row.width >= 36 ? 2 : 1;
  for (let part = 0; part < parts; part++) {
    const label = ` -${spanText(windowMs * (1 - part / parts))} `;
    row.text(Math.max(0, Math.round((row.width * part) / parts - label.length / 2)), 0, label, MUTED);
  }
  row.lineRight(0, [[" now ", MUTED]]);
}

const BOXED_FROM = 6;
const GUTTER = 5;

function drawBoxed(area: Area, windowMs: number, chart: Chart, gutter: number): void {
  const room = area.width - lineWidth(chart.title) - 7;
  const { edge, lines } = boxLegend(chart, room, area.width - 4, Math.floor((area.height - 2) / 3));
  const inside = area.box(chart.title, edge);
  for (const [y, line] of lines.entries()) inside.line(0, y, line);
  const plot = inside.part(gutter, lines.length);
  if (gutter > 0 && chart.traces.some(({ series }) => series.unit === "ratio")) {
    const labels = inside.part(0, lines.length, gutter - 1);
    if (plot.height >= 7 && plot.height % 2 === 1) labels.lineRight(plot.height >> 1, [["50%", MUTED]]);
    labels.lineRight(0, [["100%", MUTED]]);
    labels.lineRight(plot.height - 1, [["0", MUTED]]);
  }
  drawPlot(plot, windowMs, chart.traces);
  drawTimeAxis(area.part(2 + gutter, area.height - 1, plot.width, 1), windowMs);
}

function drawBare(area: Area, windowMs: number, chart: Chart): void {
  const edge = area.part(0, 0, area.width - 1, 1);
  edge.fill(0, 0, edge.width, "─", FAINT);
  const end = edge.line(0, 0, [["╭", FAINT], ...chart.title, [" "]]);
  const legend = lineLegend(chart, edge.width - end);
  if (legend.length > 0) edge.line(end, 0, [...legend, [" "]]);
  for (let y = 1; y < area.height; y++) area.text(0, y, "│", FAINT);
  drawPlot(area.part(1, 1, area.width - 2), windowMs, chart.traces);
}

export function drawChart(area: Area, windowMs: number, chart: Chart): void {
  drawBoxed(area, windowMs, chart, 0);
}

const LEAST_WIDTH = 24;
const LEAST_HEIGHT = 3;
/** A chart looks right when it has about this many columns for each row. */
const ASPECT = 7;

/** The number of columns that makes the charts largest. */
function columnsFor(count: number, width: number, height: number): number {
  const most = Math.max(1, Math.min(count, Math.floor(Math.max(width / LEAST_WIDTH, Math.min(2, width / 20)))));
  const size = (columns: number): number => Math.min(width / columns / ASPECT, height / Math.ceil(count / columns));
  const fitting = Array.from({ length: most }, (_, index) => index + 1).filter(
    (columns) => Math.ceil(count / columns) * LEAST_HEIGHT <= height,
  );
  return fitting.sort((one, other) => size(other) - size(one))[0] ?? most;
}

/** Tiles charts of one width, so that they share the time axis. Those that do not fit are scrolled to. */
export function drawCharts(
  controls: Controls,
  name: string,
  whole: Area,
  windowMs: number,
  charts: readonly Chart[],
): void {
  const columns = columnsFor(charts.length, whole.width, whole.height);
  const allRows = Math.ceil(charts.length / columns);
  const rows = Math.max(1, Math.min(allRows, Math.floor(whole.height / LEAST_HEIGHT)));
  const top = scrolled(controls, name, rows, allRows);
  drawScrollbar(whole, top, rows, allRows);
  const boxed = whole.height / rows >= BOXED_FROM;
  const axisRows = boxed || whole.height <= rows * LEAST_HEIGHT ? 0 : 1;
  const area = whole.part(0, 0, whole.width - (rows < allRows ? 1 : 0), whole.height - axisRows);
  const ratios = charts.some(({ traces }) => traces.some(({ series }) => series.unit === "ratio"));
  const gutter = ratios && area.width / columns >= 38 ? GUTTER : 0;

  // The first chart grows down into the places that would stay empty.
  const spare = rows === allRows ? Math.min(2, rows - 1, rows * columns - charts.length) : 0;
  let next = top * columns;
  for (let place = 0; place < rows * columns; place++) {
    const row = Math.floor(place / columns);
    const column = place % columns;
    if (column === 0 && row > 0 && row <= spare) continue;
    const chart = charts[next++];
    if (!chart) break;
    const [x, width] = share(area.width, column, columns);
    const [y, height] = share(area.height, row, rows);
    const tile = area.part(x, y, width, place === 0 ? share(area.height, spare + 1, rows)[0] : height);
    if (boxed) drawBoxed(tile, windowMs, chart, gutter);
    else drawBare(tile, windowMs, chart);
  }
  for (let column = 0; column < columns * axisRows; column++) {
    const [x, width] = share(area.width, column, columns);
    const axis = whole.part(x, area.height, width - 1, 1);
    axis.fill(0, 0, axis.width, "─", FAINT);
    axis.text(0, 0, "╰", FAINT);
    drawTimeAxis(axis.part(1, 0), windowMs);
  }
}
