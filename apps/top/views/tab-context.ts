import type { Area } from "../../../toolkit/terminal/grid.ts";
import type { DeviceSummary } from "../data/device-summary.ts";
import type { NodeView } from "../data/node.ts";
import type { Copy } from "./copy-menu.ts";
import type { ProcessAccess } from "./process-dialogs.ts";
import type { TopControls } from "./state.ts";

/** What every tab is given to draw from. */
export interface TabContext {
  controls: TopControls;
  node: NodeView;
  devices: readonly DeviceSummary[];
  /** Where a dialog may open: everything under the header. */
  dialogArea: Area;
  copy: Copy;
  access: ProcessAccess | undefined;
}
