import { stringify } from "csv-stringify/sync";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Table } from "../../../common/table.ts";
import { spreadsheetText } from "../../../common/text/escape.ts";
import { formatFinely, type Unit } from "../../../toolkit/terminal/units.ts";
import type { History } from "../data/history.ts";
import { type SeriesRow, STATISTICS, statisticsOf } from "../data/statistics.ts";

function nameColumns({ agent }: Snapshot): string[] {
  return [agent.demo ? "Source (DEMO)" : "Source", "Series"];
}

/** The Table tab with its figures as they are shown. `guard` prepares the two cells that hold outside text. */
export function seriesTable(
  snapshot: Snapshot,
  history: History,
  rows: readonly SeriesRow[],
  guard: (text: string) => string,
): Table {
  const names = nameColumns(snapshot);
  return {
    title: "Series",
    columns: [...names, ...STATISTICS],
    rightAligned: STATISTICS.map((_, index) => names.length + index),
    rows: rows.map(({ subject, track }) => {
      const figures = statisticsOf(history, track);
      const texts = STATISTICS.map((name) => formatFinely(track.kind.unit, figures[name]));
      return { cells: [guard(subject.name), guard(track.kind.label), ...texts] };
    }),
  };
}

const UNIT_NAMES: Partial<Record<Unit, string>> = { ratio: "%", count: "", "/s": "per second" };
/** Sheets refer to columns by position, so new ones go at the end and `Unit` stays the seventh. */
const TSV_COLUMNS = ["Now", "Mean", "Median", "Stddev", "Unit", "Min", "Max", "p95"] as const;

/** Plain numbers and a unit column, so that a spreadsheet can calculate with them. An absent one is an empty cell. */
export function seriesTsv(snapshot: Snapshot, history: History, rows: readonly SeriesRow[]): string {
  const body = rows.map(({ subject, track }) => {
    const { label, unit } = track.kind;
    const figures = statisticsOf(history, track);
    const cells = TSV_COLUMNS.map((column) => {
      if (column === "Unit") return UNIT_NAMES[unit] ?? unit;
      const value = figures[column];
      return value === undefined ? "" : Number((unit === "ratio" ? value * 100 : value).toPrecision(6));
    });
    return [spreadsheetText(subject.name), spreadsheetText(label), ...cells];
  });
  return stringify([[...nameColumns(snapshot), ...TSV_COLUMNS], ...body], { delimiter: "\t" });
}
