import type { Tab } from "./settings.ts";

export const PANEL_FORMS = ["auto", "cards", "rows", "grid"] as const;
export type PanelForm = (typeof PANEL_FORMS)[number];

export interface ListState {
  /** The first row in view. */
  top: number;
  cursor: number;
  /** The row that a person chose, so that the cursor stays on it when the order changes. */
  chosen?: string;
}

/** All that a person has chosen. Views change it through the keys and clicks that they bind. */
export interface ViewState {
  tab: Tab;
  panel: PanelForm;
  overlay?: "help" | "series" | "charts" | "copy";
  /** Checkboxes that differ from their default, by tab and kind. */
  ticks: Map<string, boolean>;
  /** Subjects whose charts are hidden. */
  hidden: Set<string>;
  lists: Map<string, ListState>;
  filters: Partial<Record<Tab, string>>;
  typing: boolean;
  /** The title of the Workloads column to sort by. */
  sortBy: string;
  reversed: boolean;
  /** The workload whose history is open. */
  workload?: { id: string; name: string };
}

export function initialState(tab: Tab): ViewState {
  return {
    tab,
    panel: "auto",
    ticks: new Map(),
    hidden: new Set(),
    lists: new Map(),
    filters: {},
    typing: false,
    sortBy: "MEMORY",
    reversed: false,
  };
}

/** The item `by` places on, going round. */
export function cycled<T>(items: readonly T[], current: T, by = 1): T {
  return items[(items.indexOf(current) + by + items.length) % items.length] ?? current;
}
