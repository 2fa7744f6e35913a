import type { EngineCounters, KvTier, Role, Stage } from "../../../../model/engine.ts";

/** Figures that the parts of an engine add up to. Of every other gauge the largest value counts. */
export const QUEUES = ["requestsRunning", "requestsWaiting"] as const;

export type Gauge =
  | (typeof QUEUES)[number]
  | "kvUsage"
  | "kvUsedBlocks"
  | "kvCapacityBlocks"
  | "kvBlockSizeTokens"
  | "kvCapacityTokens"
  | "kvUsedTokens"
  /** Set for a model with state-space layers, whose blocks times their size are not its capacity in tokens. */
  | "stateBlockSize"
  /** Above 0 once a KV connector is at work. */
  | "connectorUse";

/** A series, by its name without the engine's prefix. */
export interface Selector {
  name: string;
  /** Leaves out series that have another value for this label. */
  where?: readonly [label: string, value: string];
  /** Takes the figure from this label, as for an info series. */
  label?: string;
}

/** In order of preference, so newer names come first. A counter is found with or without `_total`. */
export type Names = readonly (string | Selector)[];

export interface Transfer {
  from: KvTier;
  to: KvTier;
  name: string;
}

/** A port that serves metrics: the one that a flag names, else a variable, else a default. */
export interface PortRule {
  flags?: readonly string[];
  variable?: string;
  defaults: readonly number[];
  /** `/metrics` when left out. */
  path?: string;
  /** What makes the engine serve metrics there. */
  enable?: string;
}

/** How discovery knows an engine's process. */
export interface Program {
  /** Tried on a program, script or module name, without folder and extension, followed by a space and its first argument. */
  pattern: RegExp;
  /** Absent for a worker, whose ports are never for us. */
  port?: PortRule;
}

/** All that accelens knows about one engine. */
export interface EngineTable {
  /** The `engine` label. */
  engine: string;
  title: string;
  programs: readonly Program[];
  /** A port of its own inside another engine's process. */
  guestPort?: PortRule;

  prefixes: readonly string[];
  /** The first that a series has names its model. */
  modelLabels?: readonly string[];
  /** Its values are data-parallel ranks, each with figures of its own. */
  rankLabel?: string;
  /** Series that differ only in these repeat one figure. Series that differ in any other label are parts of a sum. */
  replicaLabels?: readonly string[];
  /** A gauge with this label empty is the total of those that have a value for it. */
  totalLabel?: string;
  /** Each rank reports the blocks of all ranks together. */
  ranksShareCapacity?: boolean;
  /** Any other value of the label leaves the role unclear. */
  role?: { label: string; values: Readonly<Record<string, Role>> };
  /**
   * A `wrapper` can pass another engine's series through, and then only fills that engine's gaps.
   * A `cache` works beside an engine and has no requests or tokens of its own.
   */
  kind?: "wrapper" | "cache";

  gauges?: Partial<Record<Gauge, Names>>;
  counters?: Partial<Record<keyof EngineCounters, Names>>;
  transfers?: readonly Transfer[];
  latency?: Partial<Record<Stage, Names>>;
}
