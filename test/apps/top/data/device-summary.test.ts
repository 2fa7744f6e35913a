import { expect, it } from "vitest";
import { summarizeDevices, totalsOf } from "../../../../apps/top/data/device-summary.ts";
import { aDevice, aSnapshot } from "../../../support/builders.ts";

const summaryOf = (fields: object) => summarizeDevices(aSnapshot({ devices: [aDevice(fields)] }))[0];

it.each([
  [{ utilization: 0.5 }, "busy"],
  [{ utilization: 0, lanes: { nvdec: 0.9 } }, "busy"],
  [{ cores: { 0: 0, 1: 0.7 } }, "busy"],
  [{ partitions: [{ partition: "1", uuids: [], lanes: { sm: 0.4 } }] }, "busy"],
  [{ utilization: 0.02, processes: [{ pid: 1 }] }, "held"],
  [{ utilization: 0, processes: [] }, "idle"],
  [{ lanes: { nvdec: 0 } }, "unknown"],
  [{ up: false }, "down"],
])("calls %j %s", (fields, state) => {
  expect(summaryOf(fields).state).toBe(state);
});

it.each([
  [{ lanes: { sm: 0.95, tensor: 0.2, dram: 0.8 } }, "dram"],
  [{ lanes: { sm: 0.95, tensor: 0.1, dram: 0.1 } }, "sm"],
  [{ lanes: { sm: 0.01, nvenc: 0.2 } }, "nvenc"],
  [{ lanes: { sm: 0.01, dram: 0.02 } }, undefined],
  [{ utilization: 0.95, lanes: { nvdec: 0.4 } }, undefined],
  [{ utilization: 0.2, lanes: { nvdec: 0.9 } }, "nvdec"],
])("finds the busiest lane of %j", (fields, lane) => {
  expect(summaryOf(fields).busiestLane).toBe(lane);
});

it("totals only what is known", () => {
  const known = aDevice({ utilization: 1, powerWatts: 100, memoryUsedBytes: 1, memoryTotalBytes: 4 });
  const devices = [known, aDevice({ index: 1, memoryTotalBytes: 4 }), aDevice({ index: 2, up: false })];
  const totals = { devices: 3, busy: 1, down: 1, memoryUsedBytes: 1, memoryTotalBytes: 4, powerWatts: 100 };
  expect(totalsOf(aSnapshot({ devices }))).toEqual(totals);
  expect(totalsOf(aSnapshot({ devices: devices.slice(1) }))).toEqual({ devices: 2, down: 1 });
});
