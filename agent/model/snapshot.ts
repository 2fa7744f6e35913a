import type { Device } from "./device.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Finding } from "./finding.ts";
import type { Host } from "./host.ts";
import type { Allocation } from "./pod.ts";
import type { Engine, PodInfo, Workload } from "./workload.ts";

/** Rises only when a field changes meaning or goes away. Readers ignore fields that they do not know. */
export const SNAPSHOT_VERSION = 1;

export const SOURCE_STATES = ["ok", "degraded", "failed", "absent", "disabled"] as const;
export type SourceState = (typeof SOURCE_STATES)[number];

/** Something that is missing, and what would bring it. */
export interface Note {
  detail: string;
  fix?: string;
}

export interface SourceStatus {
  source: string;
  state: SourceState;
  /** What it reads when it is `ok`, and otherwise the cause. */
  detail?: string;
  fix?: string;
  /** Gaps that are no fault, and limits that were passed. */
  notes?: Note[];
  /** Unix milliseconds. */
  lastSuccess?: number;
  durationSeconds?: number;
}

/** Everything known about one node at one moment: immutable, plain JSON, and the only input of every view. */
export interface Snapshot {
  version: typeof SNAPSHOT_VERSION;
  /** Unix milliseconds, for display. It can jump. */
  time: number;
  /** `Clock.now()`: milliseconds since the agent started, the time base for rates. It never jumps. */
  at: number;
  agent: { version: string; demo: boolean; intervalSeconds: number };
  host: Host;
  /** By vendor and index. */
  devices: Device[];
  workloads: Workload[];
  allocations: Allocation[];
  pods: PodInfo[];
  endpoints: Endpoint[];
  engines: Engine[];
  /** Worst first. */
  findings: Finding[];
  sources: SourceStatus[];
}

/** The body of `/api/v1/history`. */
export interface SnapshotHistory {
  version: typeof SNAPSHOT_VERSION;
  /** Oldest first. */
  snapshots: Snapshot[];
}
