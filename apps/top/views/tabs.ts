import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Area } from "../../../toolkit/terminal/grid.ts";
import { MUTED } from "../../../toolkit/terminal/style.ts";
import type { Tab } from "../data/tabs.ts";
import { drawChartsTab } from "./charts-tab.ts";
import { drawEnginesTab } from "./engines-tab.ts";
import { drawHealthTab } from "./health-tab.ts";
import type { TabContext } from "./tab-context.ts";
import { drawTableTab } from "./table-tab.ts";
import { drawWorkloadsTab } from "./workloads-tab.ts";

type DrawTab = (context: TabContext, area: Area) => void;

/** For a tab that shows the present, and so has nothing to show while its node cannot be read. */
function withSnapshot(draw: (context: TabContext, area: Area, snapshot: Snapshot) => void): DrawTab {
  return (context, area) => {
    const { snapshot } = context.node;
    if (snapshot) draw(context, area, snapshot);
    else area.centered("No current snapshot", MUTED);
  };
}

export const DRAW_TAB: Record<Tab, DrawTab> = {
  all: drawChartsTab,
  compute: drawChartsTab,
  memory: drawChartsTab,
  system: drawChartsTab,
  engines: withSnapshot(drawEnginesTab),
  workloads: withSnapshot(drawWorkloadsTab),
  table: drawTableTab,
  health: withSnapshot(drawHealthTab),
};
