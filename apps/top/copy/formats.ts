import { stringify } from "csv-stringify/sync";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { type Table, tableAsHtml, tableAsMarkdown } from "../../../common/table.ts";
import { spreadsheetText } from "../../../common/text/escape.ts";
import { ABSENT, formatBytes } from "../../../common/text/format.ts";
import { printable } from "../../../common/text/printable.ts";
import { formatFinely, type Unit } from "../../../toolkit/terminal/units.ts";
import type { History } from "../data/history.ts";
import { type SeriesRow, STATISTICS, statisticsOf } from "../data/statistics.ts";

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

function sourceTitle({ agent }: Snapshot): string {
  return agent.demo ? "Source (DEMO)" : "Source";
}

/** The Table tab with its figures as they are shown. `name` prepares the two cells that hold outside text. */
function readableTable({ snapshot, history, rows }: Copied, name: (text: string) => string): Table {
  const names = [sourceTitle(snapshot), "Series"];
  return {
    title: "Series",
    columns: [...names, ...STATISTICS],
    rightAligned: STATISTICS.map((_, index) => names.length + index),
    rows: rows.map(({ subject, track }) => {
      const figures = statisticsOf(history, track).map((value) => formatFinely(track.kind.unit, value));
      return { cells: [name(subject.name), name(track.kind.label), ...figures] };
    }),
  };
}

function markdown(copied: Copied): string {
  return `${tableAsMarkdown(readableTable(copied, printable))}\n`;
}

/** Spreadsheets open HTML too and run the formulas in its cells, so names are guarded as they are for TSV. */
function html(copied: Copied): string {
  return `<meta charset="utf-8">\n${tableAsHtml(readableTable(copied, spreadsheetText))}\n`;
}

const UNIT_NAMES: Partial<Record<Unit, string>> = { ratio: "%", count: "", "/s": "per second" };

/** Plain numbers and a unit column, so that a spreadsheet can calculate with them. An absent one is an empty cell. */
function tsv({ snapshot, history, rows }: Copied): string {
  const body = rows.map(({ subject, track }) => {
    const { label, unit } = track.kind;
    const figures = statisticsOf(history, track).map((value) =>
      value === undefined ? "" : Number((unit === "ratio" ? value * 100 : value).toPrecision(6)),
    );
    return [spreadsheetText(subject.name), spreadsheetText(label), ...figures, UNIT_NAMES[unit] ?? unit];
  });
  return stringify([[sourceTitle(snapshot), "Series", ...STATISTICS, "Unit"], ...body], { delimiter: "\t" });
}

function listed(parts: readonly (string | false | undefined)[]): string {
  return [...new Set(parts.filter(Boolean))].join(", ") || ABSENT;
}

function metadata({ snapshot: { time, agent, host, devices, endpoints, engines } }: Copied): string {
  const lines = [
    `Time: ${new Date(time).toISOString()}`,
    `Version: accelens ${agent.version}${agent.demo ? " (DEMO data)" : ""}`,
    `Host: ${host.hostname ?? ABSENT}`,
    `OS: ${listed([host.os, host.kernel])}`,
    `CPU: ${listed([host.cpuModel, host.cpuCount !== undefined && `${host.cpuCount} CPUs`])}`,
    `RAM: ${formatBytes(host.memoryTotalBytes)}`,
    `Driver: ${listed(devices.map((it) => it.driverVersion && `${it.vendor} ${it.driverVersion}`))}`,
    `CUDA: ${listed(devices.map((it) => it.cudaVersion))}`,
    `Devices: ${devices.length}`,
    ...devices.map(
      (it) => `  ${it.device}: ${listed([it.model, formatBytes(it.memoryTotalBytes), it.uuid, !it.up && "down"])}`,
    ),
    `Endpoints: ${endpoints.length}`,
    ...endpoints.map(({ endpoint, url, up }) => {
      const served = engines.filter((engine) => engine.endpoint === endpoint).flatMap((it) => [it.engine, it.model]);
      return `  ${listed([url, ...served, !up && "down"])}`;
    }),
  ];
  return lines.map((line) => `${spreadsheetText(line)}\n`).join("");
}

export const COPY_FORMATS: readonly CopyFormat[] = [
  { name: "Markdown", key: "m", extension: "md", render: markdown },
  { name: "HTML", key: "h", extension: "html", render: html },
  { name: "TSV", key: "t", extension: "tsv", render: tsv },
  { name: "Metadata", key: "i", extension: "txt", render: metadata },
];
