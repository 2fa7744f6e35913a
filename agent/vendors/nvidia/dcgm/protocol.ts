// What the agent and its DCGM process say to each other.
import type { HostAddress } from "../../../../native-bindings/dcgm/engine.ts";
import type { CallsSpent } from "../../../../native-bindings/meter.ts";
import type { DeviceSupplement } from "../../../model/device.ts";
import type { Problem } from "./problems.ts";

export interface WantedGpu {
  uuid: string;
  model?: string;
  /** NVML's GPU instance ids. */
  partitions: string[];
}

export interface EngineChoice {
  /** Tried in order. */
  libraries: string[];
  host: HostAddress;
  /** Whether to start an engine of our own when nothing answers at `host`. */
  mayEmbed: boolean;
  periodMs: number;
}

export type Request =
  /** Adds these GPUs to those that are watched. The first request of a process is of this kind. */
  | { kind: "watch"; target: EngineChoice; gpus: WantedGpu[] }
  /** `lookFor` asks an embedded engine to make way for a host engine that has come up there. */
  | { kind: "read"; lookFor?: HostAddress };

/** One GPU's part of a reply. */
export interface GpuReport {
  uuid: string;
  problem?: Problem;
  /** Set by `watch`: the lanes that this GPU has but that cannot be measured together with the others. */
  droppedLanes?: string[];
  /** Set by `watch`: DCGM does not list all of the GPU's instances. */
  lacksInstances?: boolean;
  /** Set by `read`. */
  supplement?: DeviceSupplement;
}

export interface EngineInfo {
  version?: string;
  embedded: boolean;
}

/** After a `problem` the process is of no more use. */
export type Reply = { problem: Problem } | { problem?: undefined; engine: EngineInfo; gpus: GpuReport[] };

/** A reply as it is sent, with the calls into libdcgm that it took. */
export type MeteredReply = Reply & { spent: CallsSpent };
