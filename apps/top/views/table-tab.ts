import { drawPlot } from "../../../toolkit/terminal/charts/plot.ts";
import { scaleOf } from "../../../toolkit/terminal/charts/scale.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { BOLD, hue, type Line, MUTED, TEXT, WARN } from "../../../toolkit/terminal/style.ts";
import { firstFit, lineWidth } from "../../../toolkit/terminal/text.ts";
import { formatFinely, spanText, type Unit } from "../../../toolkit/terminal/units.ts";
import { type Column, drawRow, drawTitles, fitted, placeColumns } from "../../../toolkit/terminal/widgets/columns.ts";
import { bindFilter, filterLine, matcher } from "../../../toolkit/terminal/widgets/filter.ts";
import { drawScrollbar, scrolled } from "../../../toolkit/terminal/widgets/scroll.ts";
import { TABLE_FORMATS } from "../copy/formats.ts";
import { type History, MAX_SERIES } from "../data/history.ts";
import {
  type SeriesRow,
  STATISTICS,
  type Statistic,
  type Statistics,
  seriesRows,
  statisticsOf,
} from "../data/statistics.ts";
import { copyButtons } from "./copy-menu.ts";
import type { TabContext } from "./tab-context.ts";

interface StatisticsRow extends SeriesRow {
  figures: Statistics;
}

/** A narrow screen leaves out the last of these first. */
const BY_IMPORTANCE: readonly Statistic[] = ["Now", "Mean", "Max", "p95", "Min", "Median", "Stddev"];
const LEAST_FIGURE_WIDTH = 7;
const FIGURE_WIDTHS: Partial<Record<Unit, number>> = { "bytes/s": 10, bytes: 8, hertz: 8, "/s": 8 };

function tableColumns(history: History, rows: readonly SeriesRow[], screenWidth: number): Column<StatisticsRow>[] {
  // Only sizes and their rates need the wide columns, so a filter that leaves them out makes room for more statistics.
  const width = rows.reduce(
    (most, { track }) => Math.max(most, FIGURE_WIDTHS[track.kind.unit] ?? 0),
    LEAST_FIGURE_WIDTH,
  );
  const figure = (title: Statistic): Column<StatisticsRow> => ({
    title,
    width,
    right: true,
    optional: BY_IMPORTANCE.indexOf(title),
    cell: ({ track, figures }) => [[formatFinely(track.kind.unit, figures[title]), title === "Now" ? BOLD : TEXT]],
  });
  const trend = ({ track }: StatisticsRow, area: Area): undefined => {
    const series = history.seriesOf(track);
    drawPlot(area, history.windowMs, [{ series, scale: scaleOf([series]), style: hue(track.kind.hue) }]);
  };
  // A figure is of no use without its name, so on a wider screen the names get room before the trend does.
  const nameRoom = screenWidth >= 100 ? 6 : 0;
  return [
    {
      title: "Source",
      ...fitted(6 + nameRoom, rows, ({ subject }) => subject.name),
      cell: ({ subject }) => [[subject.name, MUTED]],
    },
    {
      title: "Series",
      ...fitted(9 + nameRoom, rows, ({ track }) => track.kind.label),
      cell: ({ track }) => [[track.kind.label]],
    },
    ...STATISTICS.map(figure),
    { title: "Trend", width: 12, grows: 48, growsLast: true, optional: STATISTICS.length, cell: trend },
  ];
}

export function drawTableTab({ controls, node: { history }, copy }: TabContext, area: Area): void {
  const rows = seriesRows(history, matcher(controls.state.filters.get("table")));
  const filter = filterLine(controls.state, "table");
  const start = area.height > 4 || filter.length > 0 ? 1 : 0;
  const toolbar = area.part(0, 0, area.width, start);
  const over = history.leftOut > 0 ? `, ${history.leftOut} past the limit of ${MAX_SERIES}` : "";
  const about: Line = [...filter, [`${rows.length} series over ${spanText(history.windowMs)}`, MUTED], [over, WARN]];
  const buttons = copyButtons(controls, copy, TABLE_FORMATS);
  const room = buttons.reduce((rest, { line }) => rest - lineWidth(line) - 1, area.width - 1);
  let x = Math.max(room, toolbar.line(0, 0, firstFit(room, about, filter)));
  for (const { line, act } of buttons) x = controls.button(toolbar, x + 1, 0, line, act);

  const placed = placeColumns(tableColumns(history, rows, area.width), area.width - 2);
  const body = area.part(0, start + 1);
  const top = scrolled(controls, "table", body.height, rows.length);
  drawTitles(area.row(start), placed);
  for (const [y, row] of rows.slice(top, top + body.height).entries()) {
    drawRow(body.row(y), placed, { ...row, figures: statisticsOf(history, row.track) });
  }
  drawScrollbar(body, top, body.height, rows.length);
  bindFilter(controls, "table");
}
