import { escapeHtml } from "../../../common/text/escape.ts";
import { barsOf, drawBars } from "./bars.ts";
import { BOTTOM, HEIGHT, LEFT, label, RIGHT, TOP, WIDTH } from "./canvas.ts";
import { drawCurves } from "./curves.ts";
import type { BarPlot, Plot, Point } from "./model.ts";
import { type Scale, scaleOf } from "./scale.ts";

const COLOURS = 8;

/** The class that gives a subject its colour. */
export function subjectColour(name: string, subjects: readonly string[]): string {
  return `s${subjects.indexOf(name) % COLOURS}`;
}

/** Series that are no subject take their colours from the palette's other end, so that none looks like a subject. */
function seriesColour(name: string, index: number, subjects: readonly string[]): string {
  if (subjects.includes(name)) return subjectColour(name, subjects);
  return `s${subjects.length === 0 ? index % COLOURS : COLOURS - 1 - (index % COLOURS)}`;
}

function isBarPlot(plot: Plot): plot is BarPlot {
  return plot.kind === "bars" || plot.kind === "stacked-bars";
}

/** All that the y axis must take in. */
function heightsOf(plot: Plot): number[] {
  const drawn =
    plot.kind === "stacked-bars"
      ? barsOf(plot).flatMap((bars) => bars.map((bar) => bar.to))
      : plot.series.flatMap(({ points }) => points.flatMap(({ y, low, high }: Point<unknown>) => [y, low, high]));
  return [...drawn, plot.threshold?.value].filter((value) => value !== undefined);
}

function frameOf({ threshold }: Plot, y: Scale): string {
  const across = (style: string, value: number): string =>
    `<path class="${style}" d="M${LEFT} ${y.at(value)}H${RIGHT}"/>`;
  const grid = y.ticks.map((tick) => across("grid", tick) + label(LEFT - 6, y.at(tick) + 4, "end", y.format(tick)));
  if (threshold && Number.isFinite(threshold.value)) {
    grid.push(
      across("threshold", threshold.value),
      label(LEFT + 4, y.at(threshold.value) - 4, "start", threshold.label),
    );
  }
  return grid.join("");
}

/** A figure with inline SVG, which needs no script. */
export function plotAsHtml(plot: Plot, subjects: readonly string[]): string {
  const y = scaleOf(plot.y, heightsOf(plot), [BOTTOM, TOP]);
  const { xAxis, marks } = isBarPlot(plot) ? drawBars(plot, y) : drawCurves(plot, y);
  const colours = plot.series.map(({ name }, index) => seriesColour(name, index, subjects));
  const drawn = marks.map((mark, index) => `<g class="${colours[index]}">${mark}</g>`);
  const legend = plot.series.map(
    ({ name }, index) => `<span><i class="${colours[index]}"></i>${escapeHtml(name)}</span>`,
  );
  const caption = escapeHtml(plot.y.label ? `${plot.title} (${plot.y.label})` : plot.title);
  return `<figure class="${plot.kind}"><figcaption>${caption}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${caption}">${frameOf(plot, y)}${xAxis}${drawn.join("")}</svg>
<p class="legend">${legend.join("")}</p></figure>`;
}
