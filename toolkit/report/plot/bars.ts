import { wrapWords } from "../../../common/text/wrap.ts";
import { BOTTOM, type Drawing, LEFT, label, RIGHT, tooltip, whisker } from "./canvas.ts";
import { type BarPlot, isKnown, type KnownPoint } from "./model.ts";
import type { Scale } from "./scale.ts";

const MAX_BAR_WIDTH = 34;
/** The bars of a group take this share of its band, which leaves a space between groups. */
const FILLED = 0.8;
const CHARACTER_WIDTH = 5.6;
const LINE_HEIGHT = 13;
/** Where a band is narrower than this, only some of the groups are named. */
const LEAST_NAME_WIDTH = 36;

interface Bar {
  point: KnownPoint<string>;
  from: number;
  to: number;
}

/** The bars of each series. In a stack, positive values pile up from 0 and negative ones down. */
export function barsOf(plot: BarPlot): Bar[][] {
  const above = new Map<string, number>();
  const below = new Map<string, number>();
  return plot.series.map((series) =>
    series.points.filter(isKnown).map((point) => {
      const piles = point.y < 0 ? below : above;
      const from = plot.kind === "stacked-bars" ? (piles.get(point.x) ?? 0) : 0;
      piles.set(point.x, from + point.y);
      return { point, from, to: from + point.y };
    }),
  );
}

/** A group's name in at most two lines. The bars' tooltips have all of it. */
function nameUnder(centre: number, room: number, name: string): string {
  const columns = Math.floor(room / CHARACTER_WIDTH);
  const lines = wrapWords(name, columns, { cutLongWords: true });
  const shown = lines.length <= 2 ? lines : [`${lines[0]}…`, lines.at(-1) ?? ""];
  return shown.map((line, index) => label(centre, BOTTOM + 15 + LINE_HEIGHT * index, "middle", line)).join("");
}

export function drawBars(plot: BarPlot, y: Scale): Drawing {
  const groups = [...new Set(plot.series.flatMap((series) => series.points.map((point) => point.x)))];
  const band = (RIGHT - LEFT) / groups.length;
  const centreOf = (group: string): number => LEFT + band * (groups.indexOf(group) + 0.5);
  const stride = Math.ceil(LEAST_NAME_WIDTH / band);
  const names = groups
    .filter((_, index) => index % stride === 0)
    .map((group) => nameUnder(centreOf(group), band * stride, group));

  const isStacked = plot.kind === "stacked-bars";
  const abreast = isStacked ? 1 : plot.series.length;
  const slot = Math.min(MAX_BAR_WIDTH, (FILLED * band) / abreast);
  const gap = Math.min(2, slot / 5);
  const marks = barsOf(plot).map((bars, index) => {
    const seriesName = plot.series[index]?.name ?? "";
    const shapes = bars.map(({ point, from, to }) => {
      const left = centreOf(point.x) + slot * ((isStacked ? 0 : index) - abreast / 2);
      // A lone bar of 0 keeps one pixel, which tells it from a missing one.
      const height = Math.max(isStacked ? 0 : 1, Math.abs(y.at(to) - y.at(from)));
      const top = Math.max(y.at(from), y.at(to)) - height;
      const box = `x="${left + gap / 2}" y="${top}" width="${slot - gap}" height="${height}"`;
      const interval = isStacked ? "" : whisker(left + slot / 2, point, y);
      return `<rect ${box}>${tooltip(seriesName, point.x, point, y)}</rect>${interval}`;
    });
    return shapes.join("");
  });
  return { xAxis: names.join(""), marks };
}
