export interface ListState {
  /** The first row in view. */
  top: number;
  cursor: number;
  /** The id of the row that a person chose, so that the cursor stays on it when the order changes. */
  chosen?: string;
}

export interface SortState {
  /** The title of the column. */
  column: string;
  reversed: boolean;
}

/** What the widgets remember from one frame to the next, each under its name. An app adds its own fields. */
export interface WidgetState {
  /** The name of the dialog that is open. */
  dialog?: string;
  lists: Map<string, ListState>;
  sorts: Map<string, SortState>;
  filters: Map<string, string>;
  /** A filter is being typed, so every printable key is text. */
  typing: boolean;
}

export function initialWidgetState(): WidgetState {
  return { lists: new Map(), sorts: new Map(), filters: new Map(), typing: false };
}

/** The item `by` places on, going round. */
export function cycled<T>(items: readonly T[], current: T, by = 1): T {
  return items[(items.indexOf(current) + by + items.length) % items.length] ?? current;
}
