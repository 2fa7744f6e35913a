// What passes between the NVML source and its driver processes.
import type { Device, DeviceCounters, DeviceIdentity, DeviceReadings, Throughput } from "../../../model/device.ts";

export interface Request {
  /** Tried in order by a process that has none open yet. */
  libraries: readonly string[];
  initPatienceMs: number;
  intervalMs: number;
  /** The GPUs to read, by index: these, or else all but those in `except`. */
  only?: readonly number[];
  except?: readonly number[];
  /** Whether to collect XID events. */
  events: boolean;
}

/** Far above any real machine. What is past one is left out, and the source says so. */
export const LIMITS = { gpus: 256, migDevices: 32, xidCodes: 256 } as const;
export type Limit = keyof typeof LIMITS;

export const STEP = { starting: "starting", counting: "counting", events: "events" } as const;

/** The step that is announced for every call about one GPU. */
export function stepOf(index: number): string {
  return `gpu${index}`;
}

export function gpuOfStep(step: string | undefined): number | undefined {
  return step?.startsWith("gpu") ? Number(step.slice(3)) : undefined;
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
  | { kind: "xids"; uuid: string; counts: Record<string, number> };

/** What changes rarely. It is sent with a GPU's first reading, and after that only when it differs. */
export interface SlowFacts {
  readings: DeviceReadings & Pick<DeviceIdentity, "laneSource" | "laneHint">;
  counters: DeviceCounters;
  /** The functions that the driver refuses to this user. */
  refused: string[];
}

export interface GpuReading {
  index: number;
  uuid: string;
  /** From the start of this GPU's calls to the reply, which waits for every GPU in the request. */
  ageMs: number;
  readings: DeviceReadings & Pick<Device, "partitions" | "processes">;
  counters: DeviceCounters;
  throttleMask?: number;
  slow?: SlowFacts;
  /** From the blocking PCIe calls, when they have run since the last reading. */
  measuredPcie?: { throughput: Throughput; ageMs: number };
}

/** The driver answered, and said that the GPU is in trouble. */
export interface GpuFault {
  index: number;
  code: number;
}

/** Why the library cannot be used. `code` is left out when it did not even load. */
export interface LibraryFault {
  library: string;
  code?: number;
  loaderMessage?: string;
  libraryVersion?: string;
}

export type Reply = { gpus: (GpuReading | GpuFault)[]; fault?: undefined } | { fault: LibraryFault };
