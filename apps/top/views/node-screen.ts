import type { Area } from "../../../toolkit/terminal/grid.ts";
import { MUTED } from "../../../toolkit/terminal/style.ts";
import { wrapped } from "../../../toolkit/terminal/text.ts";
import { type DeviceSummary, summarizeDevices, totalsOf } from "../data/device-summary.ts";
import type { NodeView } from "../data/node.ts";
import { cycled, PANEL_FORMS } from "../state.ts";
import { drawTabs } from "./bars.ts";
import { drawChartsTab } from "./charts-tab.ts";
import type { Controls } from "./controls.ts";
import { type Copy, drawCopyMenu } from "./copy-menu.ts";
import { devicePanel } from "./device-panel.ts";
import { drawEnginesTab } from "./engines-tab.ts";
import { belowHeader, drawHeader, drawVerdict, HEADER_ROWS } from "./header.ts";
import { drawHealthTab, laneHints } from "./health-tab.ts";
import { clamp } from "./layout.ts";
import { drawTableTab } from "./table-tab.ts";
import { drawWorkloadsTab } from "./workloads-tab.ts";

/** The part of the height that the devices get, unless a person chose their form. */
const PANEL_SHARE = 0.42;
const LEAST_TAB_ROWS = 4;

/** Returns what draws the tab's own dialog. */
function drawTab(
  controls: Controls,
  area: Area,
  node: NodeView,
  devices: readonly DeviceSummary[],
  copy: Copy,
): ((screen: Area) => void) | undefined {
  const { snapshot, history } = node;
  const { tab } = controls.state;
  if (!snapshot && history.subjects.size === 0) return undefined;
  if (tab === "table") drawTableTab(controls, area, history, copy);
  else if (tab !== "engines" && tab !== "workloads" && tab !== "health")
    return drawChartsTab(controls, area, node, devices);
  else if (!snapshot) area.centered("No current snapshot", MUTED);
  else if (tab === "engines") drawEnginesTab(controls, area, snapshot, history);
  else if (tab === "workloads") drawWorkloadsTab(controls, area, snapshot, history);
  else drawHealthTab(controls, area, snapshot);
  return undefined;
}

/** Says why lanes are missing, in the last rows, and returns how many it took. */
function drawLaneFooter(area: Area, hints: readonly string[], most: number): number {
  const lines = hints.flatMap((hint) => wrapped([], `No lanes on ${hint}`, area.width, MUTED));
  const shown = lines.slice(0, most);
  for (const [y, line] of shown.entries()) area.line(0, area.height - shown.length + y, line);
  if (lines.length > most && most > 0) area.lineRight(area.height - 1, [["… see Health", MUTED]]);
  return shown.length;
}

/** One node: its header, its devices and the tab. */
export function drawNodeScreen(
  controls: Controls,
  area: Area,
  node: NodeView,
  badges: readonly string[],
  copy: Copy,
): void {
  const { state } = controls;
  const { snapshot, energyJoules } = node;
  const name = node.hostname ?? node.address;
  const totals = snapshot && totalsOf(snapshot);
  drawHeader(area.row(0), {
    name,
    badges,
    totals,
    energyJoules,
    uptimeSeconds: snapshot?.host.uptimeSeconds,
    time: snapshot?.time,
  });
  drawVerdict(area.row(1), node);
  controls.click(area.row(1), () => {
    state.tab = "health";
  });

  const devices = snapshot ? summarizeDevices(snapshot) : [];
  const room = area.height - HEADER_ROWS - 1 - LEAST_TAB_ROWS;
  const most = state.panel === "cards" ? room : Math.min(room, Math.round(area.height * PANEL_SHARE));
  const panel = devicePanel(devices, state.panel, area.width, Math.max(1, most));
  panel.draw(area.part(0, HEADER_ROWS, area.width, panel.height));
  drawTabs(controls, area.row(HEADER_ROWS + panel.height), node.history.windowMs);
  const nextForm = (): void => {
    state.panel = cycled(PANEL_FORMS, state.panel);
  };
  controls.key("v", nextForm, `view: ${state.panel}`);
  const openCopyMenu = (): void => {
    state.overlay = "copy";
  };
  if (snapshot) controls.key("c", openCopyMenu, "copy");

  const body = area.part(0, HEADER_ROWS + panel.height + 1);
  const hints = snapshot && state.tab !== "health" ? laneHints(snapshot) : [];
  const footer = drawLaneFooter(
    body,
    hints,
    Math.min(clamp(Math.floor(body.height / 4), 1, 4), body.height - LEAST_TAB_ROWS),
  );
  drawTab(controls, body.part(0, 0, body.width, body.height - footer), node, devices, copy)?.(belowHeader(area));
  if (state.overlay === "copy") drawCopyMenu(controls, belowHeader(area), copy);
}
