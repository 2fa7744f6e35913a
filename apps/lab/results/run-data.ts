import type { Manifest } from "./manifest.ts";
import type { RequestRow } from "./rows.ts";

/** A run as it was read from its files. */
export interface RunData {
  /** As the user gave it. */
  path: string;
  manifest?: Manifest;
  /** In the order in which they were due. */
  rows: RequestRow[];
}
