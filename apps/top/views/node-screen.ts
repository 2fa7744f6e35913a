import type { Area } from "../../../toolkit/terminal/grid.ts";
import { clamp } from "../../../toolkit/terminal/layout.ts";
import { cycled } from "../../../toolkit/terminal/state.ts";
import { MUTED } from "../../../toolkit/terminal/style.ts";
import { firstFit, wrapped } from "../../../toolkit/terminal/text.ts";
import { spanText } from "../../../toolkit/terminal/units.ts";
import { drawTabs } from "../../../toolkit/terminal/widgets/tabs.ts";
import { BUG_REPORT } from "../copy/formats.ts";
import { summarizeDevices, totalsOf } from "../data/device-summary.ts";
import type { NodeView } from "../data/node.ts";
import { TABS, type Tab } from "../data/tabs.ts";
import { type Copy, drawCopyMenu } from "./copy-menu.ts";
import { devicePanel } from "./device-panel.ts";
import { belowHeader, drawHeader, drawVerdict, HEADER_ROWS } from "./header.ts";
import { laneHints } from "./health-tab.ts";
import { drawProcessDialog, type ProcessAccess } from "./process-dialogs.ts";
import type { TopControls } from "./state.ts";
import { PANEL_FORMS } from "./state.ts";
import { DRAW_TAB } from "./tabs.ts";

/** The part of the height that the devices get, unless a person chose their form. */
const PANEL_SHARE = 0.42;
const LEAST_TAB_ROWS = 4;

function drawTabRow(controls: TopControls, row: Area, windowMs: number): void {
  const { state } = controls;
  const select = (tab: Tab): void => {
    state.tab = tab;
  };
  const end = drawTabs(controls, row, { tabs: TABS, current: state.tab, select });
  // Small charts have no room for an axis, so the time that they cover is stated here.
  const span = spanText(windowMs);
  row.lineRight(0, firstFit(row.width - end, [[` last ${span}`, MUTED]], [[` ${span}`, MUTED]], []));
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
  controls: TopControls,
  area: Area,
  node: NodeView,
  badges: readonly string[],
  copy: Copy,
  access: ProcessAccess | undefined,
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

  const devices = snapshot ? summarizeDevices(snapshot, node.colours) : [];
  const room = area.height - HEADER_ROWS - 1 - LEAST_TAB_ROWS;
  const most = state.panel === "cards" ? room : Math.min(room, Math.round(area.height * PANEL_SHARE));
  const panel = devicePanel(devices, state.panel, area.width, Math.max(1, most));
  panel.draw(area.part(0, HEADER_ROWS, area.width, panel.height));
  drawTabRow(controls, area.row(HEADER_ROWS + panel.height), node.history.windowMs);
  const nextForm = (): void => {
    state.panel = cycled(PANEL_FORMS, state.panel);
  };
  controls.key("v", nextForm, `view: ${state.panel}`);
  const openCopyMenu = (): void => {
    state.dialog = "copy";
  };
  if (snapshot) {
    controls.key("c", openCopyMenu, "copy");
    controls.key("b", () => copy(BUG_REPORT, "clipboard"), "bug report");
    controls.key("B", () => copy(BUG_REPORT, "file"));
  }

  const body = area.part(0, HEADER_ROWS + panel.height + 1);
  const hints = snapshot && state.tab !== "health" ? laneHints(snapshot) : [];
  const footer = drawLaneFooter(
    body,
    hints,
    Math.min(clamp(Math.floor(body.height / 4), 1, 4), body.height - LEAST_TAB_ROWS),
  );
  if (snapshot || node.history.subjects.size > 0) {
    const context = { controls, node, devices, dialogArea: belowHeader(area), copy, access };
    DRAW_TAB[state.tab](context, body.part(0, 0, body.width, body.height - footer));
  }
  if (state.dialog === "copy") drawCopyMenu(controls, belowHeader(area), copy);
  if (access && state.processDialog) drawProcessDialog(controls, belowHeader(area), access, state.processDialog);
}
