import type { DataFeed } from "../../../toolkit/terminal/app/view.ts";
import type { Node } from "../data/node.ts";
import type { LocalProcesses } from "./local-processes.ts";

/** The controls of a recording that is being played. Times are milliseconds from its start. */
export interface Playback {
  readonly position: number;
  readonly duration: number;
  readonly speed: number;
  readonly playing: boolean;
  /** What is wrong with the file. */
  readonly damage: string | undefined;
  toggle(): void;
  seek(position: number): void;
  /** Pauses, and moves by this many snapshots. */
  step(snapshots: number): void;
  changeSpeed(factor: number): void;
}

/** Where snapshots come from. It puts them into its nodes, and the views know nothing else of it. */
export interface Feed extends DataFeed {
  readonly nodes: readonly Node[];
  readonly playback?: Playback;
  /** Present only when the one node is this machine itself. */
  readonly processes?: LocalProcesses;
  /** A person now looks at this node. */
  opened?(node: Node): void;
  stop(): Promise<void>;
}
