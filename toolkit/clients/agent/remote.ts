import type { Snapshot } from "../../../agent/model/snapshot.ts";

/** Another agent. A call rejects with one line that names the cause, and never takes longer than its deadline. */
export interface Remote {
  /** `host:port`, and a proxy's prefix. */
  name: string;
  snapshot(): Promise<Snapshot>;
  /** Oldest first. */
  history(): Promise<Snapshot[]>;
  close(): void;
}
