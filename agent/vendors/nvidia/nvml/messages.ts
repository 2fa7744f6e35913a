// What passes between the NVML source and its driver processes.
import type { CallsSpent, FunctionTiming } from "../../../../native-bindings/meter.ts";
import type { DeviceIdentity, RecoveryAction, Throughput } from "../../../model/device.ts";
import type { ExtraReading } from "../../../model/extras.ts";
import type { ValueChanges } from "./values.ts";

export interface Request {
  /** Tried in order by a process that has none open yet. */
  libraries: readonly string[];
  initPatienceMs: number;
  intervalMs: number;
  /** The time between rounds. It is longer than the interval while the driver is slow. */
  periodMs: number;
  extras?: readonly ExtraReading[];
  /** The GPUs to read, by index: these, or else all but those in `except`. */
  only?: readonly number[];
  except?: readonly number[];
  /** Whether to collect XID events. */
  events: boolean;
  /** Whether each GPU's first call is made on another thread, so that a hung GPU does not hold up the others. */
  probe?: boolean;
  /** Whether the reply lists the time of each function. */
  timings?: boolean;
}

/** Far above any real machine. What is past one is left out, and the source says so. */
export const LIMITS = { gpus: 256, migDevices: 32, xidCodes: 256 } as const;
export type Limit = keyof typeof LIMITS;

export const STEP = { starting: "starting", counting: "counting", events: "events" } as const;

/** The step that is announced for every call about one GPU. */
export function stepOf(index: number): string {
  return `gpu${index}`;
}

/** The step for a call about one GPU that runs on another thread. It can crash the process, but not block it. */
export function probeStepOf(index: number): string {
  return `probe${index}`;
}

export function isProbeStep(step: string): boolean {
  return step.startsWith("probe");
}

export function gpuOfStep(step = ""): number | undefined {
  const [, index] = /^(?:gpu|probe)(\d+)$/.exec(step) ?? [];
  return index === undefined ? undefined : Number(index);
}

export interface DriverFacts {
  library: string;
  count: number;
  driverVersion?: string;
  cudaVersion?: string;
}

export type GpuIdentity = Omit<DeviceIdentity, "laneHint">;

export type Notice =
  | { kind: "driver"; driver: DriverFacts }
  | { kind: "identity"; identity: GpuIdentity }
  | { kind: "passed"; limit: Limit }
  /** From here on, this process reports the GPU's XIDs. */
  | { kind: "watching"; uuid: string }
  | { kind: "xids"; uuid: string; counts: Record<string, number> }
  | { kind: "readings"; readings: GpuReading[] };

/** Sent while the round goes on, so that it does not wait for a slow GPU after it. */
export interface GpuReading {
  index: number;
  /** From the start of its calls until it was sent. */
  ageMs: number;
  /** Since this process last sent a reading of this GPU. */
  changes: ValueChanges;
  /** From the blocking PCIe calls, when they have run since the last reading. */
  measuredPcie?: { throughput: Throughput; ageMs: number };
}

/** The driver answered, and said that the GPU is in trouble. */
export interface GpuFault {
  index: number;
  code: number;
  recoveryAction?: RecoveryAction;
}

/** A GPU that was passed over, because its first call had not returned in time. */
export interface LateGpu {
  index: number;
  /** How long the call that is under way has taken. */
  blockedMs: number;
  /** How long ago the GPU began to be late, if calls have returned since then. It is slow, and not hung. */
  slowForMs?: number;
}

/** Why the library cannot be used. `code` is left out when it did not even load. */
export interface LibraryFault {
  library: string;
  code?: number;
  loaderMessage?: string;
  libraryVersion?: string;
}

export interface RoundReport {
  /** The GPUs whose readings have been sent. */
  read: number[];
  faults: GpuFault[];
  late: LateGpu[];
  /** The time inside the driver. It is left out after first readings, which ask for everything and so take longer. */
  driverMs?: number;
  /** How long the driver takes for a simple call, where that has been measured. */
  usualCallMs?: number;
  /** The calls of this process since its last report. */
  spent: CallsSpent;
  /** All calls of this process, when the request asked for `timings`. */
  functions?: FunctionTiming[];
  fault?: undefined;
}

export type Reply = RoundReport | { fault: LibraryFault };
