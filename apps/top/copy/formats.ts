import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { escapeHtml, escapeMarkdown, spreadsheetText } from "../../../common/text/escape.ts";
import { ABSENT, formatBytes } from "../../../common/text/format.ts";
import type { History } from "../data/history.ts";
import type { Unit } from "../data/kinds.ts";
import { type SeriesRow, STATISTICS, statisticsOf } from "../data/statistics.ts";
import { formatFinely } from "../views/marks.ts";

export type Destination = "clipboard" | "file";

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

function readableCells({ snapshot, history, rows }: Copied): string[][] {
  const body = rows.map(({ subject, track }) => {
    const figures = statisticsOf(history, track).map((value) => formatFinely(track.kind.unit, value));
    return [subject.name, track.kind.label, ...figures];
  });
  return [[sourceTitle(snapshot), "Series", ...STATISTICS], ...body];
}

function markdown(copied: Copied): string {
  const [header, ...body] = readableCells(copied).map((cells) => `| ${cells.map(escapeMarkdown).join(" | ")} |\n`);
  return `${header}|---|---|${"--:|".repeat(STATISTICS.length)}\n${body.join("")}`;
}

function html(copied: Copied): string {
  const row = (cells: readonly string[], index: number): string => {
    const tag = index === 0 ? "th" : "td";
    // Spreadsheets open HTML too, and run the formulas of its cells. Figures are our own text.
    const safe = cells.map((cell, column) => escapeHtml(column < 2 ? spreadsheetText(cell) : cell));
    return `<tr>${safe.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>\n`;
  };
  return `<meta charset="utf-8">\n<table>\n${readableCells(copied).map(row).join("")}</table>\n`;
}

const UNIT_NAMES: Partial<Record<Unit, string>> = { ratio: "%", count: "", "/s": "per second" };

/** Plain numbers and a unit column, so that a spreadsheet can calculate with them. An absent one is an empty cell. */
function tsv({ snapshot, history, rows }: Copied): string {
  const text = (cell: string): string => {
    const safe = spreadsheetText(cell);
    return safe.includes('"') ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  const body = rows.map(({ subject, track }) => {
    const { label, unit } = track.kind;
    const figures = statisticsOf(history, track).map((value) =>
      value === undefined ? "" : Number((unit === "ratio" ? value * 100 : value).toPrecision(6)),
    );
    return [text(subject.name), text(label), ...figures, UNIT_NAMES[unit] ?? unit];
  });
  return [[sourceTitle(snapshot), "Series", ...STATISTICS, "Unit"], ...body]
    .map((cells) => `${cells.join("\t")}\n`)
    .join("");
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
