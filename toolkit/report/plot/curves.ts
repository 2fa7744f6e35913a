import { BOTTOM, type Drawing, HEIGHT, LEFT, label, RIGHT, tooltip, whisker } from "./canvas.ts";
import { isKnown, type KnownPoint, type NumericPlot, type Point, type Series } from "./model.ts";
import { type Scale, scaleOf } from "./scale.ts";

/** A scatter of more points than this has small dots without tooltips. */
const MAX_LARGE_DOTS = 60;
/** Small dots that fall in one square of this many pixels are drawn once. */
const DOT_CELL = 3;

type Stretch = KnownPoint<number>[];

/** The stretches of a line between its gaps. */
function stretchesOf(points: readonly Point<number>[]): Stretch[] {
  const stretches: Stretch[] = [[]];
  for (const point of points) {
    if (isKnown(point)) stretches.at(-1)?.push(point);
    else stretches.push([]);
  }
  return stretches.filter((stretch) => stretch.length > 0);
}

/** The lowest and the highest point of each column of pixels, so that a page stays small and loses no peak. */
function extremesOf(stretch: Stretch, x: Scale): Stretch {
  const columns = new Map<number, { lowest: KnownPoint<number>; highest: KnownPoint<number> }>();
  for (const point of stretch) {
    const pixel = Math.round(x.at(point.x));
    const column = columns.get(pixel) ?? { lowest: point, highest: point };
    if (point.y < column.lowest.y) column.lowest = point;
    if (point.y > column.highest.y) column.highest = point;
    columns.set(pixel, column);
  }
  return [...columns.values()].flatMap(({ lowest, highest }) => {
    if (lowest === highest) return [lowest];
    return lowest.x < highest.x ? [lowest, highest] : [highest, lowest];
  });
}

function polyline(stretch: Stretch, x: Scale, y: Scale): string {
  return `<polyline points="${stretch.map((point) => `${x.at(point.x)},${y.at(point.y)}`).join(" ")}"/>`;
}

function largeDots({ name, points }: Series<number>, x: Scale, y: Scale): string {
  const dots = points.filter(isKnown).map((point) => {
    const left = x.at(point.x);
    const title = tooltip(name, x.format(point.x), point, y);
    return `${whisker(left, point, y)}<circle cx="${left}" cy="${y.at(point.y)}" r="3">${title}</circle>`;
  });
  return dots.join("");
}

function smallDots(points: readonly Point<number>[], x: Scale, y: Scale): string {
  const cells = new Map<string, string>();
  for (const point of points.filter(isKnown)) {
    const left = x.at(point.x);
    const top = y.at(point.y);
    cells.set(
      `${Math.round(left / DOT_CELL)} ${Math.round(top / DOT_CELL)}`,
      `<circle cx="${left}" cy="${top}" r="1.8"/>`,
    );
  }
  return [...cells.values()].join("");
}

function drawSeries(kind: NumericPlot["kind"], series: Series<number>, x: Scale, y: Scale): string {
  if (kind === "scatter") {
    return series.points.length > MAX_LARGE_DOTS ? smallDots(series.points, x, y) : largeDots(series, x, y);
  }
  const stretches = stretchesOf(series.points);
  if (kind === "lines") return stretches.map((stretch) => polyline(stretch, x, y)).join("") + largeDots(series, x, y);
  const thinned = stretches.map((stretch) => extremesOf(stretch, x));
  // A line through one point would be invisible.
  const lonePoints = thinned.filter((stretch) => stretch.length === 1).flat();
  const lines = thinned.filter((stretch) => stretch.length > 1).map((stretch) => polyline(stretch, x, y));
  return lines.join("") + smallDots(lonePoints, x, y);
}

export function drawCurves(plot: NumericPlot, y: Scale): Drawing {
  const xs = plot.series.flatMap((series) => series.points.map((point) => point.x));
  const x = scaleOf(plot.x, xs, [LEFT, RIGHT]);
  const ticks = x.ticks.map((tick) => label(x.at(tick), BOTTOM + 15, "middle", x.format(tick)));
  return {
    xAxis: ticks.join("") + label((LEFT + RIGHT) / 2, HEIGHT - 6, "middle", plot.x.label ?? ""),
    marks: plot.series.map((series) => drawSeries(plot.kind, series, x, y)),
  };
}
