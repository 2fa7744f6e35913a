import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BOLD, type Line, MUTED } from "../../../toolkit/terminal/style.ts";
import type { History } from "../data/history.ts";
import { SHARE_READERS } from "../data/kinds.ts";
import { shareId } from "../data/readings.ts";
import { workloadRows } from "../data/workload-rows.ts";
import { cycled, type ViewState } from "../state.ts";
import { type Chart, drawCharts, tracesOf } from "./chart.ts";
import { drawCell, drawRow, type Placed, placeColumns } from "./columns.ts";
import type { Controls } from "./controls.ts";
import { bindFilter, filterLine, matcher } from "./filter.ts";
import { drawList } from "./scroll.ts";
import { COLUMNS, type Row, type Sortable, sizedFor } from "./workload-columns.ts";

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

function drawHeader(controls: Controls, area: Area, placed: readonly Placed<Row>[]): void {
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
    drawCell(area, place, () => label);
    if (sortKey) controls.click(area.part(place.x, 0, place.width, 1), () => sortOn(title));
  }
  const filter = filterLine(state);
  if (filter.length > 0) area.part(0, 0, placed[0]?.width, 1).erase();
  area.line(0, 0, filter);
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
