// The result of `doctor --verify`, which is also its JSON.
import type { SourceStatus } from "../../../agent/model/snapshot.ts";

export const VERIFICATION_VERSION = 1;

export type Value = number | string | boolean;
export type Result = "agree" | "differ" | "not_comparable";

export interface Comparison {
  /** A path in a snapshot's device, such as `temperatureCelsius.core`. */
  reading: string;
  result: Result;
  /** In the snapshot's units. */
  ours?: Value;
  /** As the tool printed it. */
  before?: string;
  after?: string;
  /** Set where one side has a value and the other should have one too, but says that it has none. */
  onlyIn?: "accelens" | "tool";
  /** Why it differs, or cannot be compared. */
  reason?: string;
}

export interface DeviceComparison {
  vendor: string;
  device: string;
  model?: string;
  /** The name of the vendor's program. */
  tool: string;
  readings: Comparison[];
}

export interface CallTime {
  source: string;
  /** A library's function, or a tool's command line. */
  call: string;
  count: number;
  meanSeconds: number;
  longestSeconds: number;
  totalSeconds: number;
}

export interface Verification {
  version: typeof VERIFICATION_VERSION;
  accelens: string;
  /** Unix milliseconds. */
  time: number;
  verdict: "agree" | "differ" | "unknown";
  counts: Record<Result, number>;
  /** What kept a vendor or a device from being compared. With one of these, the verdict is never `agree`. */
  problems: string[];
  /** How many times both sides were read. */
  attempts: number;
  devices: DeviceComparison[];
  /** The costliest first. */
  calls: CallTime[];
  sources: SourceStatus[];
}
