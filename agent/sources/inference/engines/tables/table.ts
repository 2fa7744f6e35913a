import type { EngineCounters, KvTier, Role, Stage } from "../../../../model/engine.ts";

/** Gauges that the parts of an engine add up to. Of every other gauge the largest value counts. */
export const ADDED_GAUGES = ["requestsRunning", "requestsWaiting", "requestsAwaitingKv"] as const;

export type Gauge =
  | (typeof ADDED_GAUGES)[number]
  | "slots"
  /** 0 while the engine sleeps. */
  | "awake"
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
  /** What its value is multiplied by to give our unit. */
  scale?: number;
  /** The counter rises only when a request ends. */
  atEnd?: boolean;
  /** Some versions count blocks under this name, and others tokens. */
  mayCountBlocks?: boolean;
}

/** In order of preference, so newer names come first. A counter is found with or without `_total`. */
export type Names = readonly (string | Selector)[];

export function atEnd(name: string): Selector {
  return { name, atEnd: true };
}

export interface Transfer {
  from: KvTier;
  to: KvTier;
  name: string;
}

/** Where a process is told something: the last of these flags counts, and else the variable. */
export interface LaunchSetting {
  flags?: readonly string[];
  variable?: string;
}

/** A port that serves metrics: the one that a flag names, else a variable, else a default. */
export interface PortRule extends LaunchSetting {
  defaults: readonly number[];
  /** `/metrics` when left out. */
  path?: string;
  /** Where older versions serve them. */
  olderPaths?: readonly string[];
  /** What makes the engine serve its figures there. Without it, an answer that has none of them is no fault. */
  enable?: string;
  /** Only some versions have metrics there, so a port that has none is left alone and is not listed as down. */
  isOptional?: boolean;
}

/** How discovery knows an engine's process. */
export interface Program {
  /** Tried on a program, script or module name, without folder and extension, followed by a space and its first argument. */
  pattern: RegExp;
  /** Absent for a worker, whose ports are never for us. */
  port?: PortRule;
}

/** A value of a flag or variable that keeps an engine off the accelerators. */
export interface CpuSetting extends LaunchSetting {
  values: readonly string[];
}

/** All that accelens knows about one engine, or about one of the ways in which it writes its series. */
export interface EngineTable {
  /** The `engine` label. */
  engine: string;
  /** No two tables have the same. */
  title: string;
  programs: readonly Program[];
  /** A port of its own inside another engine's process. */
  guestPort?: PortRule;
  /** It starts other engines' programs to run its models, and speaks for them. */
  ownsChildren?: boolean;
  /** It is no engine itself, and serves the series of those that it runs, if any. */
  isHost?: boolean;
  /** It has no series before its first request, so their absence does not mean that they are turned off. */
  isSilentAtFirst?: boolean;
  /** It opens no port for metrics until this variable names one. */
  portVariable?: string;
  /** Sets the most requests that run at once. Only with `isPerRank` does that hold for each of several ranks. */
  slotsSetting?: LaunchSetting & { isPerRank?: boolean };
  cpuSettings?: readonly CpuSetting[];
  /** Gives the idle seconds after which it sleeps. A request for its metrics would wake it. */
  sleepSetting?: LaunchSetting;
  /** What makes it report its queue and its cache, where those have a switch of their own. */
  enableGauges?: string;

  prefixes: readonly string[];
  /**
   * Names without a prefix could be any program's. They count only on series that have all of `labels`, and only for a
   * model that has one of `figures`.
   */
  signature?: { labels: readonly string[]; figures?: readonly Gauge[] };
  /**
   * Other servers imitate this dialect beside their own. Where a body describes one model twice, the table with the
   * lowest number names the engine, and the others only fill its gaps. 0 when left out.
   */
  imitated?: number;
  /** The first that a series has names its model. */
  modelLabels?: readonly string[];
  /** Their values tell apart data-parallel ranks or replicas, each with figures of its own. */
  rankLabels?: readonly string[];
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
  /** Further queues, each under its names, whose requests are added to `requestsWaiting`. */
  otherQueues?: readonly Names[];
  counters?: Partial<Record<keyof EngineCounters, Names>>;
  transfers?: readonly Transfer[];
  latency?: Partial<Record<Stage, Names>>;
}
