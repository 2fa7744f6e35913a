import type { Snapshot } from "../../../agent/model/snapshot.ts";

/** One node's snapshots. */
export interface Feed {
  name: string;
  /** The host name that reaches it. This machine has none. */
  host?: string;
  subscribe(listener: (snapshot: Snapshot) => void): void;
}
