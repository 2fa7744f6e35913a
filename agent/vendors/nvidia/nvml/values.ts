import type {
  Activity,
  DeviceCounters,
  DeviceProcess,
  DeviceReadings,
  Fabric,
  LaneSource,
  NvLink,
  NvLinkErrors,
  NvLinkState,
  Partition,
  PerLane,
  RecoveryAction,
  Throughput,
} from "../../../model/device.ts";

export interface GpmReading extends Activity {
  pcie?: Throughput;
  nvlink?: Throughput;
}

/** The readings that go into a `Device` as they are. */
type PlainReading =
  | "utilization"
  | "memoryUtilization"
  | "memoryUsedBytes"
  | "memoryTotalBytes"
  | "memoryReservedBytes"
  | "powerWatts"
  | "powerLimitWatts"
  | "slowdownCelsius"
  | "maxClockHertz"
  | "fanRatio"
  | "performanceState"
  | "encoder"
  | "cpuLink"
  | "lifetimeEccErrors"
  | "remappedRows"
  | "retiredPages"
  | "extras";

/**
 * The latest of everything that a driver process has read of one GPU. It is flat, because its values are read at
 * different times, and because only those that have changed are sent to the agent.
 */
export interface GpuValues
  extends Pick<DeviceReadings, PlainReading>,
    Pick<DeviceCounters, "energyJoules" | "eccErrors" | "pcieReplays"> {
  throttleMask?: number;
  coreCelsius?: number;
  memoryCelsius?: number;
  coreHertz?: number;
  memoryHertz?: number;
  videoHertz?: number;
  gpm?: GpmReading;
  /** The media lanes that GPM does not give. */
  media?: PerLane;
  laneSource?: LaneSource;
  laneHint?: string;
  pcieGeneration?: number;
  pcieWidth?: number;
  pcieMaxGeneration?: number;
  pcieMaxWidth?: number;
  nvlinkStates?: NvLinkState[];
  nvlinkTxBytes?: number;
  nvlinkRxBytes?: number;
  /** Worked out from the byte counts, where GPM gives none. */
  nvlinkThroughput?: Throughput;
  nvlinkErrors?: NvLinkErrors;
  nvlinkErrorsByLink?: NvLink["errorsByLink"];
  fabric?: Fabric;
  recoveryAction?: RecoveryAction;
  partitions?: Partition[];
  processes?: DeviceProcess[];
  /** The functions that the driver refuses to this user. */
  refused?: string[];
}

/** `null` stands for a value that is gone, since JSON has no `undefined`. */
export type ValueChanges = { [Key in keyof GpuValues]?: GpuValues[Key] | null };

/** What differs between the two. An object counts as changed whenever it has been read anew. */
export function changesSince(before: GpuValues, values: GpuValues): ValueChanges {
  const changes: Record<string, unknown> = {};
  for (const key of Object.keys(values) as (keyof GpuValues)[]) {
    if (values[key] !== before[key]) changes[key] = values[key] ?? null;
  }
  return changes;
}

export function applyChanges(values: GpuValues, changes: ValueChanges): void {
  const writable: Partial<Record<keyof GpuValues, unknown>> = values;
  for (const key of Object.keys(changes) as (keyof GpuValues)[]) writable[key] = changes[key] ?? undefined;
}

/** The object, unless it holds no value at all. */
export function ifAny<T extends object>(values: T): T | undefined {
  for (const key in values) if (values[key] !== undefined) return values;
  return undefined;
}
