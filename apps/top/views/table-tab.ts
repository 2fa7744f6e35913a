import type { Area } from "../../../toolkit/terminal/grid.ts";
import { BOLD, hue, type Line, MUTED, WARN } from "../../../toolkit/terminal/style.ts";
import { firstFit, lineWidth } from "../../../toolkit/terminal/text.ts";
import { type History, MAX_SERIES } from "../data/history.ts";
import { type SeriesRow, STATISTICS, seriesRows, statisticsOf } from "../data/statistics.ts";
import { type Column, drawRow, drawTitles, fitted, placeColumns } from "./columns.ts";
import type { Controls } from "./controls.ts";
import { type Copy, copyButtons } from "./copy-menu.ts";
import { bindFilter, filterLine, matcher } from "./filter.ts";
import { formatFinely, spanText } from "./marks.ts";
import { drawPlot, scaleOf } from "./plot.ts";
import { drawScrollbar, scrolled } from "./scroll.ts";

interface Row extends SeriesRow {
  figures: (number | undefined)[];
}

function columnsOf(history: History, rows: readonly SeriesRow[]): Column<Row>[] {
  const figure = (title: string, index: number): Column<Row> => ({
    title,
    width: 10,
    right: true,
    optional: index,
    cell: ({ track, figures }) => [[formatFinely(track.kind.unit, figures[index]), index === 0 ? BOLD : 0]],
  });
  const trend = ({ track }: Row, area: Area): undefined => {
    drawPlot(area, history, [{ track, scale: scaleOf(history, [track]), style: hue(track.kind.hue) }]);
  };
  return [
    {
      title: "Source",
      ...fitted(6, rows, ({ subject }) => subject.name),
      cell: ({ subject }) => [[subject.name, MUTED]],
    },
    { title: "Series", ...fitted(9, rows, ({ track }) => track.kind.label), cell: ({ track }) => [[track.kind.label]] },
    ...STATISTICS.map(figure),
    { title: "Trend", width: 24, grows: 36, optional: STATISTICS.length, cell: trend },
  ];
}

export function drawTableTab(controls: Controls, area: Area, history: History, copy: Copy): void {
  const rows = seriesRows(history, matcher(controls.state.filters.table));
  const filter = filterLine(controls.state);
  const start = area.height > 4 || filter.length > 0 ? 1 : 0;
  const toolbar = area.part(0, 0, area.width, start);
  const over = history.leftOut > 0 ? `, ${history.leftOut} past the limit of ${MAX_SERIES}` : "";
  const about: Line = [...filter, [`${rows.length} series over ${spanText(history.windowMs)}`, MUTED], [over, WARN]];
  const buttons = copyButtons(controls, copy);
  const room = buttons.reduce((rest, { line }) => rest - lineWidth(line) - 1, area.width - 1);
  let x = Math.max(room, toolbar.line(0, 0, firstFit(room, about, filter)));
  for (const { line, act } of buttons) x = controls.button(toolbar, x + 1, 0, line, act);

  const placed = placeColumns(columnsOf(history, rows), area.width - 2);
  const body = area.part(0, start + 1);
  const top = scrolled(controls, "table", body.height, rows.length);
  drawTitles(area.row(start), placed);
  for (const [y, row] of rows.slice(top, top + body.height).entries()) {
    drawRow(body.row(y), placed, { ...row, figures: statisticsOf(history, row.track) });
  }
  drawScrollbar(body, top, body.height, rows.length);
  bindFilter(controls);
}
