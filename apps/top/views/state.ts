import type { ProcessTarget } from "../../../toolkit/actions/end-process.ts";
import type { Controls } from "../../../toolkit/terminal/controls.ts";
import { initialWidgetState, type WidgetState } from "../../../toolkit/terminal/state.ts";
import type { Confirmation } from "../../../toolkit/terminal/widgets/confirm.ts";
import type { Tab } from "../data/tabs.ts";

export const PANEL_FORMS = ["auto", "cards", "rows", "grid"] as const;
export type PanelForm = (typeof PANEL_FORMS)[number];

/** It holds the processes that were selected when it opened, however the rows move afterwards. */
export type ProcessDialog =
  | { kind: "signal"; targets: readonly ProcessTarget[] }
  | { kind: "confirm"; confirmation: Confirmation }
  | { kind: "command"; commands: readonly { pid: number; text: string }[] };

/** All that a person has chosen. Views change it through the keys and clicks that they bind. */
export interface TopState extends WidgetState {
  tab: Tab;
  panel: PanelForm;
  dialog?: "help" | "series" | "charts" | "copy";
  /** Checkboxes that differ from their default, by tab and kind. */
  ticks: Map<string, boolean>;
  /** Subjects whose charts are hidden. */
  hidden: Set<string>;
  /** The workload whose history is open. */
  workload?: { id: string; name: string };
  processDialog?: ProcessDialog;
}

export type TopControls = Controls<TopState>;

export function initialState(tab: Tab): TopState {
  return { ...initialWidgetState(), dialog: undefined, tab, panel: "auto", ticks: new Map(), hidden: new Set() };
}
