import { escapeHtml } from "../../../../common/text/escape.ts";
import { present } from "../../results/rows.ts";
import type { Plot, Series } from "../experiments/analyzer.ts";
import type { Estimate } from "../../stats/estimate.ts";
import { amount, estimated, figure } from "../../measures/words.ts";
import { linearScale, logScale, type Scale } from "./scale.ts";

const [WIDTH, HEIGHT] = [380, 230];
const [LEFT, RIGHT, TOP, BOTTOM] = [52, WIDTH - 14, 12, HEIGHT - 38];
const MAX_DOTS = 400;
const MAX_BAR_WIDTH = 34;

/** The class that gives a series its colour. A target keeps its colour in all plots. */
export function colourOf(name: string, targets: readonly string[], fallback = 0): string {
  return `s${(targets.includes(name) ? targets.indexOf(name) : 7 - fallback) & 7}`;
}

function label(x: number, y: number, anchor: "start" | "middle" | "end", text: string): string {
  return `<text x="${x}" y="${y}" text-anchor="${anchor}">${escapeHtml(text)}</text>`;
}

function whisker(x: number, { value, low, high }: Estimate, y: Scale): string {
  if (low === undefined && high === undefined) return "";
  return `<path class="whisker" d="M${x} ${y.at(low ?? value)}V${y.at(high ?? value)}"/>`;
}

function tooltip({ name }: Series, { x, estimate }: Series["points"][number], { unit }: Plot): string {
  return `<title>${escapeHtml(`${name}, ${typeof x === "number" ? figure(x) : x}: ${estimated(estimate, unit)}`)}</title>`;
}

interface Drawing {
  axis: string;
  /** One for each series. */
  marks: string[];
}

function bars(plot: Plot, y: Scale): Drawing {
  const groups = [...new Set(plot.series.flatMap(({ points }) => points.map(({ x }) => String(x))))];
  const band = (RIGHT - LEFT) / groups.length;
  const width = Math.min(MAX_BAR_WIDTH, (0.8 * band) / plot.series.length);
  const centre = (group: string): number => LEFT + band * (groups.indexOf(group) + 0.5);
  const names = groups.map((group) => {
    const words = group.replace(/^after /, "").split(" ");
    const lines =
      group.length * 6 > band && words.length > 1 ? [words.slice(0, -1).join(" "), words.at(-1) ?? ""] : [group];
    return lines.map((line, at) => label(centre(group), BOTTOM + 15 + 13 * at, "middle", line)).join("");
  });
  const marks = plot.series.map((series, at) =>
    series.points
      .map((point) => {
        const left = centre(String(point.x)) + width * (at - plot.series.length / 2);
        const [zero, end] = [y.at(0), y.at(point.estimate.value)];
        const box = `x="${left + 1}" y="${Math.min(zero - 1, end)}" width="${width - 2}" height="${Math.max(1, Math.abs(end - zero))}"`;
        return `<rect ${box}>${tooltip(series, point, plot)}</rect>${whisker(left + width / 2, point.estimate, y)}`;
      })
      .join(""),
  );
  return { axis: names.join(""), marks };
}

function curves(plot: Plot, y: Scale): Drawing {
  const xs = plot.series.flatMap(({ points }) => points.map((point) => Number(point.x)));
  const x = plot.logX ? logScale(xs, [LEFT, RIGHT], 2) : linearScale(xs, [LEFT, RIGHT]);
  const ticks = x.ticks.map((tick) => label(x.at(tick), BOTTOM + 15, "middle", figure(tick)));
  const marks = plot.series.map((series) => {
    const stride = Math.ceil(series.points.length / MAX_DOTS);
    const placed = series.points
      .filter((_, at) => at % stride === 0)
      .map((point) => ({ point, left: x.at(Number(point.x)), top: y.at(point.estimate.value) }));
    const line = `<polyline points="${placed.map(({ left, top }) => `${left},${top}`).join(" ")}"/>`;
    const dots = placed.map(({ point, left, top }) =>
      plot.style === "dots"
        ? `<circle cx="${left}" cy="${top}" r="1.8"/>`
        : `${whisker(left, point.estimate, y)}<circle cx="${left}" cy="${top}" r="3">${tooltip(series, point, plot)}</circle>`,
    );
    return (plot.style === "lines" ? line : "") + dots.join("");
  });
  return { axis: ticks.join("") + label((LEFT + RIGHT) / 2, HEIGHT - 6, "middle", plot.xLabel ?? ""), marks };
}

/** A figure with inline SVG, which needs no script. */
export function renderPlot(plot: Plot, targets: readonly string[]): string {
  const { title, unit, objective, series } = plot;
  const estimates = series.flatMap(({ points }) => points.map(({ estimate }) => estimate));
  const values = present([
    ...estimates.flatMap(({ value, low, high }) => [value, low, high]),
    objective,
    unit === "share" ? 1 : undefined,
  ]);
  const y = plot.logY ? logScale(values, [BOTTOM, TOP], 10) : linearScale(values, [BOTTOM, TOP]);
  const unitInTitle = unit.includes("/s");
  const grid = y.ticks.map(
    (tick) =>
      `<path class="grid" d="M${LEFT} ${y.at(tick)}H${RIGHT}"/>${label(LEFT - 6, y.at(tick) + 4, "end", unitInTitle || tick === 0 ? figure(tick) : amount(tick, unit))}`,
  );
  const limit = present([objective]).map(
    (at) =>
      `<path class="objective" d="M${LEFT} ${y.at(at)}H${RIGHT}"/>${label(LEFT + 4, y.at(at) - 4, "start", "objective")}`,
  );
  const { axis, marks } = (plot.style === "bars" ? bars : curves)(plot, y);
  const colours = series.map(({ name }, at) => colourOf(name, targets, at));
  const drawn = marks.map((mark, at) => `<g class="${colours[at]}">${mark}</g>`);
  const legend = series.map(({ name }, at) => `<span><i class="${colours[at]}"></i>${escapeHtml(name)}</span>`);
  const caption = escapeHtml(unitInTitle ? `${title} a second` : title);
  return `<figure><figcaption>${caption}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${caption}">${[...grid, ...limit, axis, ...drawn].join("")}</svg>
<p class="legend">${legend.join("")}</p></figure>`;
}
