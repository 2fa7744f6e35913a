import { decoderBound, encoderBound, hostBound, memoryBandwidthBound, tensorUnused } from "./bottlenecks.ts";
import { engineDown, kvTransferFailing } from "./engine-failures.ts";
import { engineQueueing, kvPressure, sloViolated } from "./engine-load.ts";
import { engineOnCpu } from "./engine-placement.ts";
import { engineStalled } from "./engine-stall.ts";
import { deviceDown, driverStuck, eccUncorrected } from "./faults.ts";
import { allocatedIdle } from "./idle.ts";
import { pcieDegraded, powerCapped, thermalThrottle } from "./limits.ts";
import { fabricUnhealthy, networkPortDown, nvlinkDegraded } from "./links.ts";
import { deviceMissing, driverAbsent } from "./presence.ts";
import type { Rule } from "./rule.ts";
import { straggler } from "./straggler.ts";
import { recoveryRequired, sxidFatal, xidApplication, xidFatal, xidWarning } from "./xids.ts";

/** A new finding is a kind in the model and one more entry. Findings of equal severity are listed in this order. */
export const RULES: readonly Rule[] = [
  deviceDown,
  driverStuck,
  xidFatal,
  recoveryRequired,
  sxidFatal,
  deviceMissing,
  driverAbsent,
  eccUncorrected,
  fabricUnhealthy,
  nvlinkDegraded,
  networkPortDown,
  xidWarning,
  xidApplication,
  thermalThrottle,
  powerCapped,
  pcieDegraded,
  allocatedIdle,
  engineDown,
  engineStalled,
  kvTransferFailing,
  kvPressure,
  engineQueueing,
  engineOnCpu,
  decoderBound,
  encoderBound,
  memoryBandwidthBound,
  hostBound,
  tensorUnused,
  straggler,
  sloViolated,
];
