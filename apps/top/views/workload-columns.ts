import { ABSENT } from "../../../common/text/format.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { BOLD, hue, type Line, MUTED } from "../../../toolkit/terminal/style.ts";
import { ratioOf } from "../data/kinds.ts";
import type { WorkloadRow } from "../data/workload-rows.ts";
import { type Column, fitted } from "./columns.ts";
import { reading } from "./marks.ts";
import { drawMeter, tenantStyle } from "./meters.ts";

export interface Row extends WorkloadRow {
  child?: boolean;
}

/** Numbers start with the largest, and text with the first. */
export type Sortable = Column<Row> & { sortKey?(row: Row): number | string | undefined };

const styleOf = (row: Row): number => (row.workload ? tenantStyle(row.workload.index) : MUTED);
const nameLine = (row: Row): Line =>
  row.child
    ? [["  └ ", MUTED], [row.name]]
    : [
        ["■ ", styleOf(row)],
        [row.name, BOLD],
      ];

function deviceLine({ device, process, child }: Row): Line {
  return [
    [device.device, child ? MUTED : 0],
    [process?.partition === undefined ? "" : `/${process.partition}`, MUTED],
  ];
}

function memoryMeter(row: Row, area: Area): undefined {
  return drawMeter(
    area,
    ratioOf(row.memoryBytes, row.device.memoryTotalBytes),
    styleOf(row),
    reading("bytes", row.memoryBytes),
    8,
  );
}

export const COLUMNS: readonly Sortable[] = [
  { title: "WORKLOAD", width: 14, cell: nameLine, sortKey: (row) => row.name.toLowerCase() },
  { title: "KIND", width: 9, optional: 4, cell: (row) => [[row.child ? "" : row.kind, MUTED]] },
  { title: "POD", width: 20, optional: 7, cell: (row) => [[row.place ?? "", MUTED]] },
  {
    title: "DEVICE",
    width: 7,
    cell: deviceLine,
    sortKey: ({ device }) => device.device.replace(/\d+/, (index) => index.padStart(4, "0")),
  },
  {
    title: "PID",
    width: 7,
    right: true,
    optional: 1,
    cell: (row) => [[String(row.process?.pid ?? (row.children.length > 0 ? "" : ABSENT)), MUTED]],
  },
  {
    title: "PROCESS",
    width: 12,
    optional: 5,
    cell: (row) => [[row.child ? "" : (row.process?.name ?? ""), MUTED]],
  },
  { title: "MEMORY", width: 8, grows: 18, right: true, cell: memoryMeter, sortKey: (row) => row.memoryBytes },
  {
    title: "USE",
    width: 4,
    grows: 14,
    right: true,
    cell: (row, area) => drawMeter(area, row.activeRatio, hue(0)),
    sortKey: (row) => row.activeRatio,
  },
  {
    title: "ENC",
    width: 4,
    right: true,
    optional: 6,
    cell: (row) => [reading("ratio", row.process?.encoderUtilization)],
  },
  {
    title: "DEC",
    width: 4,
    right: true,
    optional: 6,
    cell: (row) => [reading("ratio", row.process?.decoderUtilization)],
  },
  {
    title: "POWER",
    width: 7,
    right: true,
    optional: 2,
    cell: (row) => [reading("watts", row.powerWatts)],
    sortKey: (row) => row.powerWatts,
  },
  {
    title: "ENERGY",
    width: 7,
    right: true,
    optional: 3,
    cell: (row) => [reading("joules", row.energyJoules)],
    sortKey: (row) => row.energyJoules,
  },
];

const TEXTS: Record<string, (row: Row) => string> = {
  WORKLOAD: (row) => `  └ ${row.name}`,
  POD: (row) => row.place ?? "",
  PROCESS: (row) => row.process?.name ?? "",
};

export function sizedFor(rows: readonly Row[]): Sortable[] {
  return COLUMNS.map((column) => {
    const text = TEXTS[column.title];
    return text ? { ...column, ...fitted(column.width, rows, text) } : column;
  });
}
