import { expect, it } from "vitest";
import { withinBounds } from "../../../../agent/pipeline/devices/bounds.ts";
import { aDevice } from "../../../support/builders.ts";

const GIB = 2 ** 30;

it("leaves a sound device as it is, also above its power limit and its highest clock", () => {
  const device = aDevice({
    powerWatts: 760,
    powerLimitWatts: 700,
    clockHertz: { core: 2.1e9 },
    maxClockHertz: { core: 1.98e9 },
    temperatureCelsius: { core: -5 },
    pcie: { width: 16, generation: 6 },
    memoryTotalBytes: 80 * GIB,
    processes: [{ pid: 1, memoryBytes: 80 * GIB, utilization: 1 }],
  });
  expect(withinBounds(device)).toBe(device);
});

it.each([
  ["powerWatts", { powerWatts: 65_535 }],
  ["powerWatts", { powerWatts: 600, powerLimitWatts: 70 }],
  ["powerWatts", { powerWatts: Number.NaN }],
  ["powerLimitWatts", { powerLimitWatts: 65_535 }],
  ["clockHertz.core", { clockHertz: { core: 65_535e6 }, maxClockHertz: { core: 65_535e6 } }],
  ["clockHertz.memory", { clockHertz: { memory: 9e9 }, maxClockHertz: { memory: 2.6e9 } }],
  ["pcie.width", { pcie: { width: 255 } }],
  ["temperatureCelsius.memory", { temperatureCelsius: { memory: 511 } }],
  ["cores.0", { cores: { 0: 2.55 } }],
  ["memoryUsedBytes", { memoryUsedBytes: 17 * GIB, memoryTotalBytes: 16 * GIB }],
  ["processes.0.memoryBytes", { processes: [{ pid: 1, memoryBytes: 8e15 }] }],
  ["partitions.0.lanes.sm", { partitions: [{ partition: "1", uuids: [], lanes: { sm: -1 } }] }],
])("leaves out an impossible %s, for any vendor, and keeps the rest", (path, readings) => {
  const reported = aDevice({ vendor: "furiosa", utilization: 0.5, ...readings });
  const device = JSON.parse(JSON.stringify(withinBounds(reported)));
  expect(reported).toHaveProperty(path);
  expect(device).not.toHaveProperty(path);
  expect(device.utilization).toBe(0.5);
});
