import { formatCelsius, formatHertz, formatPercent, formatWatts } from "../../../../common/text/format.ts";
import type { Device } from "../../../model/device.ts";
import { atLeast, atMost, DEVICES, MARGIN, type Rule, readings } from "./rule.ts";

const IDLE = 0.05;
const LOADED = 0.3;
const COOL_CELSIUS = 70;
// These boards have 16 lanes and are specified for slots of 8 too.
const FITS_X8 = /\b(?:T4G?|L4|A2)\b/;

/** A partitioned GPU has no utilization of its own. */
function loadOf({ utilization, lanes, partitions = [] }: Device): number | undefined {
  const ofPartitions = partitions.flatMap((partition) => partition.lanes?.sm ?? []);
  return utilization ?? lanes?.sm ?? (ofPartitions.length > 0 ? Math.max(...ofPartitions) : undefined);
}

function clocksOf({ clockHertz, maxClockHertz }: Device): string[] {
  return readings(formatHertz, { "core clock": clockHertz?.core, "highest clock": maxClockHertz?.core });
}

export const thermalThrottle: Rule<Device> = {
  kind: "thermal_throttle",
  scope: DEVICES,
  when: `The driver gives \`hw_thermal\` or \`sw_thermal\` as a throttle reason. The second is ignored on a device that is idle and at most ${COOL_CELSIUS} °C.`,
  severity: "warning",
  holdSeconds: 10,
  atAGlance: true,
  // A device at its limit throttles, cools and throttles again.
  presence: 0.4,
  clearSeconds: 15,
  check(device) {
    const { throttled, temperatureCelsius: celsius } = device;
    if (!throttled?.hw_thermal && !throttled?.sw_thermal) return undefined;
    if (!throttled.hw_thermal && atMost(loadOf(device), IDLE) && atMost(celsius?.core, COOL_CELSIUS)) return undefined;
    return {
      severity: "warning",
      summary: `${device.device} is slowing down because it is too hot.`,
      evidence: [
        `throttle reason ${throttled.hw_thermal ? "hw_thermal" : "sw_thermal"}`,
        ...readings(formatCelsius, { core: celsius?.core, memory: celsius?.memory }),
        ...clocksOf(device),
      ],
      advice:
        "Check the inlet temperature, the fans and the airflow. A lower power limit keeps clocks steady meanwhile.",
    };
  },
};

export const powerCapped: Rule<Device> = {
  kind: "power_capped",
  scope: DEVICES,
  when: `The throttle reason is \`power_brake\`, or \`power_cap\` on a device that is at least ${formatPercent(LOADED)} busy or draws 90% of its limit.`,
  severity: "info; warning for `power_brake`",
  holdSeconds: 15,
  atAGlance: true,
  presence: 0.4,
  clearSeconds: 15,
  check(device, _round, margin) {
    const { throttled, powerWatts, powerLimitWatts } = device;
    if (!throttled?.power_brake && !throttled?.power_cap) return undefined;
    const evidence = [...readings(formatWatts, { power: powerWatts, limit: powerLimitWatts }), ...clocksOf(device)];
    if (throttled.power_brake) {
      return {
        severity: "warning",
        summary: `${device.device} is being braked by the node's power supply.`,
        evidence: ["throttle reason power_brake", ...evidence],
        advice: "Check the power supplies, their redundancy and the BMC's event log.",
      };
    }
    const nearLimit = powerLimitWatts !== undefined && atLeast(powerWatts, (0.9 - margin) * powerLimitWatts);
    if (!nearLimit && !atLeast(loadOf(device), LOADED - margin)) return undefined;
    return {
      severity: "info",
      summary: `${device.device} is held back by its power limit.`,
      evidence: ["throttle reason power_cap", ...evidence],
      advice: "This is usual under heavy load. If the limit is below the board's default, raising it buys speed.",
    };
  },
};

export const pcieDegraded: Rule<Device> = {
  kind: "pcie_degraded",
  scope: DEVICES,
  when: `The link is narrower or of a lower generation than it can be, while the device is at least ${formatPercent(LOADED)} busy. An idle link, unified memory, a GPU that reaches its CPU through C2C, and x8 on a T4, L4 or A2 do not count. A narrow link stays reported when the load ends.`,
  severity: "warning",
  holdSeconds: 20,
  atAGlance: true,
  clearSeconds: 15,
  check(device, _round, margin) {
    if (!device.pcie || device.memoryKind === "unified" || device.cpuLink === "c2c") return undefined;
    const { width, maxWidth = 0, generation, maxGeneration = 0 } = device.pcie;
    const narrow = atMost(width, maxWidth - 1) && !(width === 8 && FITS_X8.test(device.model ?? ""));
    // The link slows down with the GPU, and light work leaves the GPU in a saving state.
    const slow = atMost(generation, maxGeneration - 1) && !atLeast(device.performanceState, 3);
    if (!narrow && !slow) return undefined;
    const load = loadOf(device);
    if (!atLeast(load, LOADED - margin) && !(narrow && margin === MARGIN)) return undefined;
    return {
      severity: "warning",
      summary: `${device.device} has a slower PCIe link than it should.`,
      evidence: [
        ...(narrow ? [`width x${width} of x${maxWidth}`] : []),
        ...(slow ? [`generation ${generation} of ${maxGeneration}`] : []),
        ...readings(formatPercent, { utilization: load }),
      ],
      advice:
        "Compare LnkSta with the slot's LnkCap in lspci -vv. If the slot can do more, reseat the card and its riser.",
    };
  },
};
