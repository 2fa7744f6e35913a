import { THROTTLE } from "../../../../native-bindings/nvml/constants.ts";
import type { Device, DeviceReadings, ThrottleReason, Throughput } from "../../../model/device.ts";
import type { GpuIdentity, GpuReading, SlowFacts } from "./messages.ts";
import type { XidLog } from "./xids.ts";

/** "Idle" is a reason for low clocks too, but not a throttle. */
const THROTTLE_BITS: Record<ThrottleReason, number> = {
  application_clocks: THROTTLE.ApplicationsClocksSetting,
  power_cap: THROTTLE.SwPowerCap,
  hw_slowdown: THROTTLE.HwSlowdown,
  sync_boost: THROTTLE.SyncBoost,
  sw_thermal: THROTTLE.SwThermalSlowdown,
  hw_thermal: THROTTLE.HwThermalSlowdown,
  power_brake: THROTTLE.HwPowerBrakeSlowdown,
  display_clocks: THROTTLE.DisplayClockSetting,
};
const KNOWN_BITS = Object.values(THROTTLE_BITS).reduce((all, bit) => all | bit);
const throttledByMask = new Map<number, DeviceReadings["throttled"]>();

function throttled(mask: number | undefined): DeviceReadings["throttled"] {
  if (mask === undefined) return undefined;
  const bits = mask & KNOWN_BITS;
  if (!throttledByMask.has(bits)) {
    const reasons = Object.entries(THROTTLE_BITS).map(([reason, bit]) => [reason, (bits & bit) !== 0]);
    throttledByMask.set(bits, Object.fromEntries(reasons));
  }
  return throttledByMask.get(bits);
}

function joined<A extends object, B extends object>(a: A | undefined, b: B | undefined): A | B | undefined {
  return a && b ? Object.assign({}, a, b) : (a ?? b);
}

export interface GpuParts {
  identity: GpuIdentity;
  slow: SlowFacts | undefined;
  reading: GpuReading;
  measuredPcie: Throughput | undefined;
  xids: XidLog | undefined;
}

export function upDevice({ identity, slow, reading, measuredPcie, xids }: GpuParts): Device {
  const { readings } = reading;
  return Object.assign({}, identity, slow?.readings, readings, {
    up: true,
    throttled: throttled(reading.throttleMask),
    pcie: joined(slow?.readings.pcie, readings.pcie ?? measuredPcie),
    nvlink: joined(slow?.readings.nvlink, readings.nvlink),
    eccUncorrectedSinceReset: slow?.counters.eccErrors?.uncorrected,
    counters: Object.assign({ xidErrors: xids?.counts }, slow?.counters, reading.counters),
    xidLastSeen: xids?.lastSeen,
  });
}

export function downDevice(
  { identity, slow, xids }: Pick<GpuParts, "identity" | "slow" | "xids">,
  why: string,
): Device {
  return {
    ...identity,
    laneSource: slow?.readings.laneSource ?? identity.laneSource,
    up: false,
    downReason: why,
    counters: { xidErrors: xids?.counts },
    xidLastSeen: xids?.lastSeen,
  };
}
