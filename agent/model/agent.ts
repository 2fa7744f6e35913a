import type { Snapshot } from "./snapshot.ts";
import type { Facts } from "./source.ts";

/** A running agent, as its views see it. */
export interface Agent {
  /** The latest snapshot. Before the first round has ended it lists nothing. */
  snapshot(): Snapshot;
  /** The facts behind that snapshot. */
  facts(): Facts;
  /** Whether the first round has ended, whatever it found. */
  ready(): boolean;
  /** Calls `listener` with each new snapshot, and returns the function that ends this. */
  subscribe(listener: (snapshot: Snapshot) => void): () => void;
  /** The next snapshot, or the latest when none comes within `limitMs`. */
  next(limitMs: number): Promise<Snapshot>;
  /** The first snapshot that has its rates and lanes, or the best there is after 10 s. */
  warmedUp(): Promise<Snapshot>;
  /** Releases every source, within 2 s. */
  stop(): Promise<void>;
}
