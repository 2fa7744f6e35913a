import { type Device, THROTTLE_REASONS } from "../../../agent/model/device.ts";
import type { Finding } from "../../../agent/model/finding.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import {
  decoderBound,
  encoderBound,
  hostBound,
  memoryBandwidthBound,
  tensorUnused,
} from "../../../agent/pipeline/findings/rules/bottlenecks.ts";
import { powerCapped, thermalThrottle } from "../../../agent/pipeline/findings/rules/limits.ts";
import { NO_CONDITION } from "../../../agent/pipeline/verdict/condition.ts";
import type { DeviceUse } from "./device-account.ts";

/** The rules that say what limits work, in the order in which they are worth knowing. */
export const LIMIT_RULES = [
  thermalThrottle,
  powerCapped,
  decoderBound,
  encoderBound,
  memoryBandwidthBound,
  hostBound,
  tensorUnused,
];

/** The part of the time for which a throttle reason must hold to have limited the job. */
const THROTTLED_OFTEN = 0.25;

/** The device as if it had run nothing but the job, evenly. */
export function meanDevice(latest: Device, use: DeviceUse): Device {
  const throttled: Device["throttled"] = {};
  for (const reason of THROTTLE_REASONS) {
    throttled[reason] = (use.throttledSecondsByReason[reason] ?? 0) > THROTTLED_OFTEN * use.seconds;
  }
  return {
    ...latest,
    // A low share of a shared device is no sign that the job waits for the host.
    utilization: use.sharedSeconds > use.seconds / 2 ? undefined : use.meanActiveRatio,
    lanes: use.meanLanes,
    throttled,
    // These are of the job's last moment, when it was probably winding down.
    powerWatts: undefined,
    clockHertz: undefined,
    temperatureCelsius: undefined,
  };
}

/** The agent raises a limit after 10 to 30 s, which a short job never reaches. So the rules also judge the means. */
export function limitsOf(means: Snapshot, since: number): Finding[] {
  const round = { snapshot: means, condition: NO_CONDITION, enginesOn: new Map() };
  return LIMIT_RULES.flatMap((rule) =>
    means.devices.flatMap((device): Finding[] => {
      const cause = rule.check(device, round, 0);
      return cause ? [{ kind: rule.kind, uuid: device.uuid, device: device.device, since, ...cause }] : [];
    }),
  );
}
