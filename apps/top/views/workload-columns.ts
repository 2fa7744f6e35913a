import { ratioOf } from "../../../common/figures.ts";
import { ABSENT } from "../../../common/text/format.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { BOLD, hue, type Line, MUTED } from "../../../toolkit/terminal/style.ts";
import { reading, type Unit } from "../../../toolkit/terminal/units.ts";
import { type Column, fitted } from "../../../toolkit/terminal/widgets/columns.ts";
import { drawMeter } from "../../../toolkit/terminal/widgets/meter.ts";
import { ageOf, hostUseOf, userOf, type WorkloadRow } from "../data/workload-rows.ts";
import { tenantStyle } from "./memory-meter.ts";

const styleOf = (row: WorkloadRow): number => (row.workload ? tenantStyle(row.workload.colour) : MUTED);
const nameLine = (row: WorkloadRow): Line =>
  row.isChild
    ? [["  └ ", MUTED], [row.name]]
    : [
        ["■ ", styleOf(row)],
        [row.name, BOLD],
      ];

function deviceLine({ device, process, isChild }: WorkloadRow): Line {
  return [
    [device.device, isChild ? MUTED : 0],
    [process?.partition === undefined ? "" : `/${process.partition}`, MUTED],
  ];
}

function memoryMeter(row: WorkloadRow, area: Area): undefined {
  return drawMeter(
    area,
    ratioOf(row.memoryBytes, row.device.memoryTotalBytes),
    styleOf(row),
    reading("bytes", row.memoryBytes),
    8,
  );
}

const COLUMNS: readonly Column<WorkloadRow>[] = [
  { title: "WORKLOAD", width: 14, cell: nameLine, sortBy: { text: (row) => row.name } },
  { title: "KIND", width: 9, optional: 9, cell: (row) => [[row.isChild ? "" : row.kind, MUTED]] },
  { title: "POD", width: 20, optional: 12, cell: (row) => [[row.place ?? "", MUTED]] },
  {
    title: "DEVICE",
    width: 7,
    cell: deviceLine,
    sortBy: { text: (row) => row.device.device },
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
    optional: 10,
    cell: (row) => [[row.isChild ? "" : (row.process?.program ?? row.process?.name ?? ""), MUTED]],
  },
  {
    title: "MEMORY",
    width: 8,
    grows: 18,
    right: true,
    cell: memoryMeter,
    sortBy: { number: (row) => row.memoryBytes },
  },
  {
    title: "USE",
    width: 4,
    grows: 14,
    right: true,
    cell: (row, area) => drawMeter(area, row.activeRatio, hue(0)),
    sortBy: { number: (row) => row.activeRatio },
  },
  {
    title: "ENC",
    width: 4,
    right: true,
    optional: 11,
    cell: (row) => [reading("ratio", row.process?.encoderUtilization)],
  },
  {
    title: "DEC",
    width: 4,
    right: true,
    optional: 11,
    cell: (row) => [reading("ratio", row.process?.decoderUtilization)],
  },
  {
    title: "POWER",
    width: 7,
    right: true,
    optional: 6,
    cell: (row) => [reading("watts", row.powerWatts)],
    sortBy: { number: (row) => row.powerWatts },
  },
  {
    title: "ENERGY",
    width: 7,
    right: true,
    optional: 7,
    cell: (row) => [reading("joules", row.energyJoules)],
    sortBy: { number: (row) => row.energyJoules },
  },
];

const TEXTS: Record<string, (row: WorkloadRow) => string> = {
  WORKLOAD: (row) => `  └ ${row.name}`,
  POD: (row) => row.place ?? "",
  PROCESS: (row) => row.process?.program ?? row.process?.name ?? "",
};

/** The columns about the host's side of a job. An agent that does not report one has no column for it. */
function hostColumns(rows: readonly WorkloadRow[], time: number): Column<WorkloadRow>[] {
  const figure = (
    title: string,
    unit: Unit,
    width: number,
    optional: number,
    read: (row: WorkloadRow) => number | undefined,
  ): Column<WorkloadRow>[] => {
    if (rows.every((row) => read(row) === undefined)) return [];
    return [
      { title, width, right: true, optional, cell: (row) => [reading(unit, read(row))], sortBy: { number: read } },
    ];
  };
  const user: Column<WorkloadRow> = {
    title: "USER",
    ...fitted(6, rows, userOf),
    optional: 2,
    cell: (row) => [[userOf(row)]],
    sortBy: { text: userOf },
  };
  return [
    ...(rows.some(userOf) ? [user] : []),
    ...figure("AGE", "seconds", 7, 3, (row) => ageOf(row, time)),
    ...figure("CPU", "ratio", 5, 4, (row) => hostUseOf(row, "hostCpuCores")),
    ...figure("RAM", "bytes", 8, 5, (row) => hostUseOf(row, "hostMemoryBytes")),
  ];
}

/** `time` is the snapshot's, so that ages are right in a recording too. */
export function workloadColumns(rows: readonly WorkloadRow[], time: number): Column<WorkloadRow>[] {
  const sized = COLUMNS.map((column) => {
    const text = TEXTS[column.title];
    return text ? { ...column, ...fitted(column.width, rows, text) } : column;
  });
  return [...sized, ...hostColumns(rows, time)];
}
