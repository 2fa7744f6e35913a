import { decoderBound, encoderBound, hostBound, memoryBandwidthBound, tensorUnused } from "./bottlenecks.ts";
import { kvPressure, sloViolated } from "./engines.ts";
import { deviceDown, driverStuck, eccUncorrected, xidFatal } from "./faults.ts";
import { allocatedIdle } from "./idle.ts";
import { pcieDegraded, powerCapped, thermalThrottle } from "./limits.ts";
import type { Rule } from "./rule.ts";
import { straggler } from "./straggler.ts";

/** A new finding is a kind in the model and one more entry. Findings of equal severity are listed in this order. */
export const RULES: readonly Rule[] = [
  deviceDown,
  driverStuck,
  xidFatal,
  eccUncorrected,
  thermalThrottle,
  powerCapped,
  pcieDegraded,
  allocatedIdle,
  kvPressure,
  decoderBound,
  encoderBound,
  memoryBandwidthBound,
  hostBound,
  tensorUnused,
  straggler,
  sloViolated,
];
