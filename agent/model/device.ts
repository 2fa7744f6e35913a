import type { Activity, Device, Throughput } from "./schemas/device.ts";
import type { LaneSource } from "./schemas/words.ts";

export type * from "./schemas/device.ts";
export {
  FABRIC_HEALTHS,
  FABRIC_STATES,
  type FabricFault,
  type FabricHealth,
  type FabricState,
  LANES,
  type Lane,
  type LaneSource,
  type NvLinkErrorKind,
  type NvLinkState,
  type RecoveryAction,
  THROTTLE_REASONS,
  type ThrottleReason,
} from "./schemas/words.ts";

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
