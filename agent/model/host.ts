export interface Filesystem {
  mount: string;
  usedBytes: number;
  totalBytes: number;
}

export interface HostCounters {
  /** Summed over all CPUs. */
  cpuBusySeconds?: number;
  cpuIowaitSeconds?: number;
  diskReadBytes?: number;
  diskWrittenBytes?: number;
  networkReceivedBytes?: number;
  networkSentBytes?: number;
}

export interface Host {
  hostname?: string;
  os?: string;
  kernel?: string;
  cpuModel?: string;
  cpuCount?: number;
  uptimeSeconds?: number;
  /** Mean over all CPUs, from 0 to 1. */
  cpuUtilization?: number;
  cpuIowait?: number;
  /** The busiest single CPU: one saturated thread can starve an accelerator. */
  cpuBusiest?: number;
  /** Total less available. */
  memoryUsedBytes?: number;
  memoryTotalBytes?: number;
  diskReadBytesPerSecond?: number;
  diskWrittenBytesPerSecond?: number;
  networkReceivedBytesPerSecond?: number;
  networkSentBytesPerSecond?: number;
  filesystems?: Filesystem[];
  counters?: HostCounters;
}
