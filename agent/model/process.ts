import type { DeviceProcess } from "./device.ts";

/** What `/proc` says of a process that uses a device or listens on an endpoint. */
export interface ProcessIdentity {
  pid: number;
  /** Clock ticks since boot. With the PID it tells a reused PID apart. */
  startTime: number;
  /** The executable's name, never a command line. */
  name: string;
  /** Parent first. */
  ancestors: number[];
  /** The parent, when it is a launcher such as `mpirun` that starts an engine's server and workers side by side. */
  launcher?: number;
  containerId?: string;
  podUid?: string;
  slurmJob?: string;
}

/** What tells a process that uses a device from others of its name. */
export interface ProcessDetails
  extends Pick<DeviceProcess, "pid" | "program" | "user" | "startedAt" | "job" | "hostCpuCores" | "hostMemoryBytes"> {
  /** Under `--workload-name program`, the name that its workload takes if it is a bare process. */
  workloadName?: string;
}
