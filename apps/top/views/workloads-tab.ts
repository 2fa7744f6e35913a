import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { type Chart, drawCharts } from "../../../toolkit/terminal/charts/chart.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { ACCENT, BOLD, MUTED, WARN } from "../../../toolkit/terminal/style.ts";
import { drawTable } from "../../../toolkit/terminal/widgets/table.ts";
import type { History } from "../data/history.ts";
import { SHARE_READERS } from "../data/kinds.ts";
import { shareId } from "../data/readings.ts";
import { type WorkloadRow, workloadRows } from "../data/workload-rows.ts";
import { bindProcessKeys } from "./process-dialogs.ts";
import type { TopControls } from "./state.ts";
import type { TabContext } from "./tab-context.ts";
import { tracesOf } from "./traces.ts";
import { workloadColumns } from "./workload-columns.ts";

function searchText({ name, kind, place, device, process, children }: WorkloadRow): string {
  const ofProcess = [process?.pid, process?.name, process?.program, process?.user];
  return [name, kind, place, device.device, ...ofProcess, ...children.map(searchText)].join(" ");
}

function drawHistory(
  controls: TopControls,
  area: Area,
  history: History,
  workload: { id: string; name: string },
): void {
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
  const subjects = [...history.subjects.values()]
    .map(({ subject }) => subject)
    .filter(({ id }) => id.startsWith(shareId(workload.id, "")));
  const traces = tracesOf(
    history,
    subjects.map(({ id }) => id),
    SHARE_READERS,
  );
  const charts = subjects.map(
    ({ name }, index): Chart => ({ title: [[name, BOLD]], traces: traces[index] ?? [], statesScales: true }),
  );
  if (charts.length > 0) drawCharts(controls, "workload", area.part(0, 1), history.windowMs, charts);
  else area.part(0, 1).centered("No readings in this window", MUTED);
}

export function drawWorkloadsTab({ controls, node, access }: TabContext, area: Area, snapshot: Snapshot): void {
  const { state } = controls;
  if (state.workload) {
    drawHistory(controls, area, node.history, state.workload);
    return;
  }
  const rows = workloadRows(snapshot, node.colours);
  const unread = snapshot.devices.filter(({ processes }) => processes === undefined).map(({ device }) => device);
  // Without this line, a list that lacks a device would look complete.
  const isPartial = rows.length > 0 && unread.length > 0;
  if (isPartial) area.line(0, 0, [[`Processes could not be read on ${unread.join(", ")}`, WARN]]);
  drawTable(controls, isPartial ? area.part(0, 1) : area, {
    name: "workloads",
    columns: workloadColumns(rows, snapshot.time),
    firstSort: "MEMORY",
    rows,
    idOf: (row) => row.id,
    searchText,
    childrenOf: (row) => row.children,
    open(row) {
      state.workload = row.workload ?? row;
    },
    openLabel: "history",
    bindKeys: access && ((row) => bindProcessKeys(controls, access, snapshot, row)),
    empty: unread.length > 0 ? "Processes could not be read" : "Nothing runs on the devices",
  });
}
