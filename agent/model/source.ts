import type { Clock } from "../../common/clock.ts";
import type { Log } from "../../common/log.ts";
import type { Setting, Settings } from "../../common/settings/setting.ts";
import type { DeviceSample, DeviceSupplement } from "./device.ts";
import type { EndpointSample, Listener } from "./endpoint.ts";
import type { ExtraReading } from "./extras.ts";
import type { NetworkPort } from "./health.ts";
import type { Host } from "./host.ts";
import type { KernelLogFacts, NodeState, StateFacts } from "./node-state.ts";
import type { Bus, GrantedDevices } from "./pci.ts";
import type { Allocation, Pod } from "./pod.ts";
import type { ProcessDetails, ProcessIdentity } from "./process.ts";
import type { DriverUse, Note, SourceState } from "./snapshot.ts";
import type { VendorTraits } from "./vendor-traits.ts";

/** What sources report. The lists of all sources are concatenated, and nothing in them is changed afterwards. */
export interface Facts {
  /** Parts of the one host, merged in order. */
  host: Host[];
  devices: DeviceSample[];
  supplements: DeviceSupplement[];
  pods: Pod[];
  allocations: Allocation[];
  listeners: Listener[];
  endpoints: EndpointSample[];
  processes: ProcessIdentity[];
  processDetails: ProcessDetails[];
  networkPorts: NetworkPort[];
  grantedDevices: GrantedDevices[];
  /** These three have at most one item each. */
  bus: Bus[];
  kernelLog: KernelLogFacts[];
  state: StateFacts[];
}

export function noFacts(): Facts {
  return {
    host: [],
    devices: [],
    supplements: [],
    pods: [],
    allocations: [],
    listeners: [],
    endpoints: [],
    processes: [],
    processDetails: [],
    networkPorts: [],
    grantedDevices: [],
    bus: [],
    kernelLog: [],
    state: [],
  };
}

export interface SourceResult {
  /** `absent` is tried again on the slow tier, `disabled` never, and the others at the source's own pace. */
  state: SourceState;
  /** A change of state is logged by the scheduler, so sources do not log it. */
  detail?: string;
  fix?: string;
  /** Each is logged once by the scheduler, so keep changing figures out of them. */
  notes?: Note[];
  driver?: DriverUse;
  /** Replaces all that this source reported before. Only current readings belong here. */
  facts?: Partial<Facts>;
  /** More comes with the next samples, such as a rate. One-shot commands wait a little for it. */
  warming?: boolean;
  /** It only waits for another source's facts, so it is asked every round although it is `absent`. */
  waiting?: boolean;
}

/** Within a round, each phase sees the facts of the phases before it. */
export const PHASES = ["hardware", "context", "discovery", "endpoints", "processes"] as const;
export type Phase = (typeof PHASES)[number];

/** How often absent sources are tried again, and those with the `slow` interval are sampled. */
export const SLOW_TIER_MS = 10_000;

export interface Source {
  /** The `source` label. */
  name: string;
  phase: Phase;
  /** Milliseconds between samples, or `slow` for the 10 s tier. Every round when left out. */
  interval?: number | "slow";
  /** A sample that takes longer makes the source `failed`; 10 s when left out. No second one starts beside it. */
  deadlineMs?: number;
  /** A throw or rejection makes the source `failed`. */
  sample(known: Facts): SourceResult | Promise<SourceResult>;
  /** Begins the slow part of the first sample, such as starting a driver. Only a command that is in a hurry calls it. */
  headStart?(): void;
  /** For the source that stores the node's state: it is called with each change of that. */
  keep?(state: NodeState): void;
  /** Must end within 1.5 s, also while a sample is under way. */
  close?(): void | Promise<void>;
}

export interface SourceContext {
  setting: Settings;
  clock: Clock;
  log: Log;
  /** Sources stand below the vendors and cannot import them, so they are handed their traits. */
  vendors: readonly VendorTraits[];
  /** The readings for other exporters' names that somebody has asked for. */
  extras?: readonly ExtraReading[];
}

/** One folder's sources and their flags. Import heavy modules inside `create`, and only when they are needed. */
export interface SourceGroup {
  settings: readonly Setting<unknown>[];
  create(context: SourceContext): Source[] | Promise<Source[]>;
}
