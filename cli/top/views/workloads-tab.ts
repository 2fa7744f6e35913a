import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { ABSENT } from "../../../agent/text/format.ts";
import type { History } from "../data/history.ts";
import { ratioOf, SHARE_READERS } from "../data/kinds.ts";
import { shareId } from "../data/readings.ts";
import { type WorkloadRow, workloadRows } from "../data/workload-rows.ts";
import type { Area } from "../screen/grid.ts";
import { ACCENT, BOLD, hue, type Line, MUTED } from "../screen/style.ts";
import { cycled, type ViewState } from "../state.ts";
import { type Chart, drawCharts, tracesOf } from "./chart.ts";
import { type Column, drawCell, drawRow, fitted, placeColumns } from "./columns.ts";
import type { Controls } from "./controls.ts";
import { bindFilter, filterLine, matcher } from "./filter.ts";
import { reading } from "./marks.ts";
import { drawMeter, tenantStyle } from "./meters.ts";
import { drawList } from "./scroll.ts";

interface Row extends WorkloadRow {
  child?: boolean;
}

/** Numbers start with the largest, and text with the first. */
type Sortable = Column<Row> & { sortKey?(row: Row): number | string | undefined };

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

const COLUMNS: readonly Sortable[] = [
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

function sizedFor(rows: readonly Row[]): Sortable[] {
  return COLUMNS.map((column) => {
    const text = TEXTS[column.title];
    return text ? { ...column, ...fitted(column.width, rows, text) } : column;
  });
}

/** Absent values come last either way. */
function sorted(rows: readonly Row[], { sortBy, reversed }: ViewState): Row[] {
  const key = COLUMNS.find(({ title }) => title === sortBy)?.sortKey ?? ((): undefined => undefined);
  return rows.toSorted((one, other) => {
    const [left, right] = [key(one), key(other)];
    if (left === undefined || right === undefined) return Number(left === undefined) - Number(right === undefined);
    const ascending = (typeof left === "string") !== reversed;
    return left === right ? 0 : left < right === ascending ? -1 : 1;
  });
}

function searchText({ name, kind, place, device, process, children }: Row): string {
  return [name, kind, place, device.device, process?.pid, process?.name, ...children.map(searchText)].join(" ");
}

function drawHistory(controls: Controls, area: Area, history: History, workload: { id: string; name: string }): void {
  const back = (): void => {
    controls.state.workload = undefined;
  };
  controls.key(["escape", "enter", "backspace"], back, "back");
  controls.button(
    area,
    0,
    0,
    [
      ["◂ ", ACCENT],
      ["History of ", MUTED],
      [workload.name, BOLD],
    ],
    back,
  );
  const charts = [...history.subjects.values()]
    .filter(({ subject }) => subject.id.startsWith(shareId(workload.id, "")))
    .map(
      ({ subject }): Chart => ({
        title: [[subject.name, BOLD]],
        traces: tracesOf(history, subject.id, SHARE_READERS),
        statesScales: true,
      }),
    );
  if (charts.length > 0) drawCharts(controls, "workload", area.part(0, 1), history, charts);
  else area.part(0, 1).centered("No readings in this window", MUTED);
}

function drawHeader(controls: Controls, area: Area, placed: ReturnType<typeof placeColumns<Row>>): void {
  const { state } = controls;
  const sortOn = (title: string): void => {
    state.reversed = state.sortBy === title && !state.reversed;
    state.sortBy = title;
  };
  for (const place of placed) {
    const { title, sortKey }: Sortable = place.column;
    const ascending = (title === "WORKLOAD" || title === "DEVICE") !== state.reversed;
    const label: Line =
      title === state.sortBy ? [[`${title}${ascending ? "▴" : "▾"}`, ACCENT | BOLD]] : [[title, MUTED]];
    drawCell(area, place, () => (place.x === 0 && filterLine(state).length > 0 ? filterLine(state) : label));
    if (sortKey) controls.click(area.part(place.x, 0, place.width, 1), () => sortOn(title));
  }
  const titles = COLUMNS.filter(({ sortKey }) => sortKey).map(({ title }) => title);
  controls.key("s", () => sortOn(cycled(titles, state.sortBy)), "sort");
  controls.key("r", () => sortOn(state.sortBy), "reverse");
}

export function drawWorkloadsTab(controls: Controls, area: Area, snapshot: Snapshot, history: History): void {
  const { state } = controls;
  if (state.workload) {
    drawHistory(controls, area, history, state.workload);
    return;
  }
  const all = workloadRows(snapshot);
  const matches = matcher(state.filters.workloads);
  const rows = sorted(
    all.filter((row) => matches(searchText(row))),
    state,
  ).flatMap((row): Row[] => [row, ...sorted(row.children, state).map((child) => ({ ...child, child: true }))]);
  const placed = placeColumns(sizedFor(all), area.width - 1);
  drawList(controls, area.part(0, 1), {
    name: "workloads",
    rows,
    idOf: (row) => row.id,
    draw: (line, row) => drawRow(line, placed, row),
    open(row) {
      state.workload = row.workload ?? row;
    },
    openLabel: "history",
  });
  drawHeader(controls, area, placed);
  const unread = snapshot.devices.some((device) => device.processes === undefined);
  const why =
    all.length > 0
      ? "Nothing matches the filter"
      : unread
        ? "Processes could not be read"
        : "Nothing runs on the devices";
  if (rows.length === 0) area.part(0, 1).centered(why, MUTED);
  bindFilter(controls);
}
