import type { EngineReading, Role, Stage } from "./engine.ts";
import type { PodOwner } from "./pod.ts";

/** A workload's part of one device. The parts of a device add up to at most the device. */
export interface Share {
  uuid: string;
  pids: number[];
  memoryBytes?: number;
  activeRatio?: number;
  powerWatts?: number;
  activeSeconds?: number;
  energyJoules?: number;
}

export interface Workload {
  /** Unique in a snapshot. So is the combination of `name`, `namespace`, `pod` and `container`. */
  id: string;
  /** The `workload` label. */
  name: string;
  kind: "pod" | "container" | "slurm" | "process";
  namespace?: string;
  pod?: string;
  container?: string;
  shares: Share[];
}

/** A pod that holds or uses a device, or runs an engine. */
export interface PodInfo {
  namespace: string;
  pod: string;
  owner?: PodOwner;
  role?: Role;
  /** Only those on the allow-list. */
  labels?: Record<string, string>;
}

/** Recent behaviour, from the differences between an engine's readings. Absent across a restart. */
export interface EngineRates {
  requestsPerSecond?: number;
  promptTokensPerSecond?: number;
  generatedTokensPerSecond?: number;
  preemptionsPerSecond?: number;
  offloadBlocksPerSecond?: number;
  onboardBlocksPerSecond?: number;
  prefixHitRatio?: number;
  /** Per generated token. */
  joulesPerToken?: number;
  p95Seconds?: Partial<Record<Stage, number>>;
}

export type SloState = "met" | "violated" | "unknown";

/** An engine's reading, joined to where it runs. */
export interface Engine extends EngineReading {
  role?: Role;
  /** Unique in a snapshot, and the same in the next. */
  id: string;
  endpoint: string;
  namespace?: string;
  pod?: string;
  /** `Workload.id`. */
  workload?: string;
  /** The UUIDs of its devices. */
  devices: string[];
  memoryBytes?: number;
  powerWatts?: number;
  activeSeconds?: number;
  energyJoules?: number;
  rates: EngineRates;
  /** Present when `--slo` is set. */
  slo?: SloState;
}
