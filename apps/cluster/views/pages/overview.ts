import type { Area } from "../../../../toolkit/terminal/grid.ts";
import type { Line } from "../../../../toolkit/terminal/style.ts";
import { scrollingArea } from "../../../../toolkit/terminal/widgets/scroll.ts";
import { drawHeading, drawTrend, LEAST_CHART_ROWS } from "../parts/facts.ts";
import type { Page, Scene } from "../parts/scene.ts";
import { jump } from "../parts/state.ts";
import { WHOLE_CLUSTER } from "../parts/trends.ts";
import * as panels from "./overview-panels.ts";
import { WORKLOAD_KINDS } from "./workloads.ts";

const TWO_COLUMNS_FROM = 160;
const COLUMN_GAP = 3;
const SCROLLBAR_ROOM = 2;

interface Layout {
  totals: Line[];
  placed: { panel: panels.Panel; x: number; y: number; width: number }[];
  rows: number;
}

/** `height` decides how many rows of each list are shown. */
function layoutOf(scene: Scene, width: number, height: number): Layout {
  const totals = panels.totalLines(scene, width);
  const placed: Layout["placed"] = [];
  const gap = height >= 40 ? 1 : 0;
  /** Returns the row after the last panel. */
  function stack(x: number, top: number, columnWidth: number, column: readonly panels.Panel[]): number {
    let y = top;
    for (const panel of column) {
      placed.push({ panel, x, y: y + gap, width: columnWidth });
      y += gap + 1 + panel.rows;
    }
    return y;
  }

  const most = Math.max(4, Math.floor(height / 5));
  const top = stack(0, totals.length, width, [panels.devicesPanel(scene, width - 1, most)]);
  const serving = [panels.modelsPanel(scene, most), panels.pathPanel(scene, most)];
  if (width < TWO_COLUMNS_FROM)
    return { totals, placed, rows: stack(0, top, width, [...serving, panels.sharesPanel(scene, most)]) };
  const half = (width - COLUMN_GAP) >> 1;
  const left = stack(0, top, half, [...serving, panels.findingsPanel(scene, most)]);
  const right = stack(half + COLUMN_GAP, top, half, [panels.sharesPanel(scene, 2 * most)]);
  return { totals, placed, rows: Math.max(left, right) };
}

/** The height that a printed frame is laid out for, whatever it then takes. */
const PRINTED_HEIGHT = 60;

function drawTrends(area: Area, scene: Scene): void {
  const half = area.width >> 1;
  drawTrend(area.part(0, 0, half), scene, { id: WHOLE_CLUSTER, measures: ["utilization", "memory"] });
  drawTrend(area.part(half, 0), scene, { id: WHOLE_CLUSTER, measures: ["tokens"] });
}

export const overviewPage: Page = {
  summary: "Totals, a cell for each device, models, the EPP path, and memory and power",
  sources: ["nodes", "pods", ...WORKLOAD_KINDS, "httproutes", "inferencepools", "figures"],
  columns: [],
  printedRows: (scene, width) => layoutOf(scene, width - SCROLLBAR_ROOM, PRINTED_HEIGHT).rows,
  draw(controls, area, scene) {
    const { totals, placed, rows } = layoutOf(
      scene,
      area.width - SCROLLBAR_ROOM,
      scene.printed ? PRINTED_HEIGHT : area.height,
    );
    const page = scrollingArea(controls, "overview", area, Math.max(rows, area.height));
    for (const [y, line] of totals.entries()) page.line(0, y, line);
    for (const { panel, x, y, width } of placed) {
      const frame = page.part(x, y, width, panel.rows + 1);
      if (!frame.visible) continue;
      drawHeading(frame.row(0), panel.title, panel.note);
      panel.draw(frame.part(1, 1));
      controls.click(frame, () => jump(scene.state, panel.place));
    }
    if (!scene.printed && area.height - rows > LEAST_CHART_ROWS) drawTrends(page.part(0, rows + 1), scene);
  },
};
