// Every reading is optional: `undefined` means unsupported, failed or too old, and is never shown as 0.
// Ratios run from 0 to 1, and all other values are in base units.

export const LANES = ["sm", "tensor", "fp16", "fp32", "fp64", "int", "dram", "nvenc", "nvdec", "nvjpg", "ofa"] as const;
export type Lane = (typeof LANES)[number];
export type PerLane = Partial<Record<Lane, number>>;

export const THROTTLE_REASONS = [
  "application_clocks",
  "power_cap",
  "hw_slowdown",
  "sync_boost",
  "sw_thermal",
  "hw_thermal",
  "power_brake",
  "display_clocks",
] as const;
export type ThrottleReason = (typeof THROTTLE_REASONS)[number];

export type LaneSource = "gpm" | "dcgm" | "none";

export interface DeviceIdentity {
  /** `nvidia`, `rebellions`, `furiosa`. */
  vendor: string;
  /** `gpu0`, `rbln3`, `npu0`. It can change between boots; `uuid` does not. */
  device: string;
  uuid: string;
  /** The number in `device`. */
  index: number;
  model?: string;
  /** The same for all dies of one card. */
  card: string;
  memoryKind: "dedicated" | "unified";
  laneSource: LaneSource;
  /** Why compute lanes are missing and how to get them. */
  laneHint?: string;
  architecture?: string;
  driverVersion?: string;
  cudaVersion?: string;
  firmwareVersion?: string;
  serial?: string;
  /** As the vendor's own tool prints it. */
  pciBusId?: string;
  /** Four hex digits. */
  pciDeviceId?: string;
  /** N of `/dev/nvidiaN`. */
  minor?: number;
  numaNode?: number;
}

/** What a profiling interface (GPM or DCGM) measures, for a device or a partition. */
export interface Activity {
  lanes?: PerLane;
  smOccupancy?: number;
  /** Time in which any graphics or compute work ran. */
  graphicsEngineActive?: number;
}

export interface Throughput {
  txBytesPerSecond?: number;
  rxBytesPerSecond?: number;
}

export interface DeviceReadings extends Activity {
  /** The vendor's single figure. Never a lane. */
  utilization?: number;
  /** The vendor's figure for time in which memory was accessed. Never the `dram` lane. */
  memoryUtilization?: number;
  /** Activity of each NPU core, by core number. */
  cores?: Record<string, number>;
  memoryUsedBytes?: number;
  memoryTotalBytes?: number;
  memoryReservedBytes?: number;
  /** For the whole card, and so present on only one of its dies. */
  powerWatts?: number;
  powerLimitWatts?: number;
  temperatureCelsius?: { core?: number; memory?: number };
  slowdownCelsius?: number;
  clockHertz?: { core?: number; memory?: number; video?: number };
  maxClockHertz?: { core?: number; memory?: number };
  fanRatio?: number;
  /** 0 is the fastest. */
  performanceState?: number;
  throttled?: Partial<Record<ThrottleReason, boolean>>;
  pcie?: Throughput & { generation?: number; maxGeneration?: number; width?: number; maxWidth?: number };
  nvlink?: Throughput & { links?: number; linksUp?: number };
  encoder?: { sessions?: number; framesPerSecond?: number; latencySeconds?: number };
  /** Over the device's life, where `counters.eccErrors` starts at the driver's load. */
  lifetimeEccErrors?: { corrected?: number; uncorrected?: number };
  /** The driver's own count, which a reset of the device clears. */
  eccUncorrectedSinceReset?: number;
  remappedRows?: { corrected?: number; uncorrected?: number; pending?: boolean; failed?: boolean };
  retiredPages?: { corrected?: number; uncorrected?: number; pending?: boolean };
}

/** A source reports the driver's own totals, which may reset. In a snapshot they never go down. */
export interface DeviceCounters {
  /** Integrated from `powerWatts` where the driver has no total. */
  energyJoules?: number;
  /** Integrated from `utilization`. */
  busySeconds?: number;
  /** Integrated from `lanes`. */
  laneActiveSeconds?: PerLane;
  /** Integrated from `throttled`. */
  throttledSeconds?: Partial<Record<ThrottleReason, number>>;
  /** By XID. Kept while the device is down. */
  xidErrors?: Record<string, number>;
  eccErrors?: { corrected?: number; uncorrected?: number };
  pcieReplays?: number;
  nvlinkTxBytes?: number;
  nvlinkRxBytes?: number;
  nvlinkErrors?: { crc_flit?: number; crc_data?: number; replay?: number; recovery?: number; ecc?: number };
}

/** A MIG GPU instance. */
export interface Partition extends Activity {
  /** The GPU instance id. */
  partition: string;
  /** `1g.10gb`. */
  profile?: string;
  /** The `MIG-…` identifiers of its compute instances. */
  uuids: string[];
  smCount?: number;
  memoryUsedBytes?: number;
  memoryTotalBytes?: number;
  /** Integrated from `lanes`; sources leave it out. */
  laneActiveSeconds?: PerLane;
}

/** One process on one device or partition. */
export interface DeviceProcess {
  /** As the driver reports it, which may be a PID of another namespace. */
  pid: number;
  /** The executable's name, never a command line. */
  name?: string;
  partition?: string;
  memoryBytes?: number;
  utilization?: number;
  encoderUtilization?: number;
  decoderUtilization?: number;
  /** `Workload.id`, set by the join. */
  workload?: string;
}

export interface Device extends DeviceIdentity, DeviceReadings {
  /** A device that is down keeps its identity and its XIDs, and has no readings. */
  up: boolean;
  downReason?: string;
  counters: DeviceCounters;
  /** When each XID was last seen, in Unix milliseconds. Kept while the device is down. */
  xidLastSeen?: Record<string, number>;
  partitions?: Partition[];
  /** `undefined` when the list could not be read, `[]` when nothing runs. */
  processes?: DeviceProcess[];
}

/** A device as its source saw it. */
export interface DeviceSample {
  /** `Clock.now()` at the reading. */
  at: number;
  device: Device;
}

/** Readings that a second source adds to a device. The device's own source wins where both have a value. */
export interface DeviceSupplement extends Activity {
  uuid: string;
  /** Replaces `none`. */
  laneSource?: LaneSource;
  /** Replaces the device's own hint. */
  laneHint?: string;
  pcie?: Throughput;
  nvlink?: Throughput;
  /** By `Partition.partition`. */
  partitions?: Record<string, Activity>;
}
