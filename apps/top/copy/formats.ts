import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { tableAsHtml, tableAsMarkdown } from "../../../common/table.ts";
import { spreadsheetText } from "../../../common/text/escape.ts";
import { printable } from "../../../common/text/printable.ts";
import type { History } from "../data/history.ts";
import type { SeriesRow } from "../data/statistics.ts";
import { bugReport } from "./bug-report.ts";
import { metadataLines } from "./metadata.ts";
import { seriesTable, seriesTsv } from "./series-table.ts";

export interface Copied {
  snapshot: Snapshot;
  history: History;
  /** The rows of the Table tab. */
  rows: readonly SeriesRow[];
}

export interface CopyFormat {
  name: string;
  key: string;
  extension: string;
  render(copied: Copied): string;
}

function markdown({ snapshot, history, rows }: Copied): string {
  return `${tableAsMarkdown(seriesTable(snapshot, history, rows, printable))}\n`;
}

/** Spreadsheets open HTML too and run the formulas in its cells, so names are guarded as they are for TSV. */
function html({ snapshot, history, rows }: Copied): string {
  return `<meta charset="utf-8">\n${tableAsHtml(seriesTable(snapshot, history, rows, spreadsheetText))}\n`;
}

function tsv({ snapshot, history, rows }: Copied): string {
  return seriesTsv(snapshot, history, rows);
}

function metadata({ snapshot }: Copied): string {
  return metadataLines(snapshot)
    .map((line) => `${spreadsheetText(line)}\n`)
    .join("");
}

export const BUG_REPORT: CopyFormat = {
  name: "Bug report",
  key: "b",
  extension: "md",
  render: ({ snapshot, history }) => bugReport(snapshot, history),
};

/** The formats that have a button above the Table. */
export const TABLE_FORMATS: readonly CopyFormat[] = [
  { name: "Markdown", key: "m", extension: "md", render: markdown },
  { name: "HTML", key: "h", extension: "html", render: html },
  { name: "TSV", key: "t", extension: "tsv", render: tsv },
  { name: "Metadata", key: "i", extension: "txt", render: metadata },
];
