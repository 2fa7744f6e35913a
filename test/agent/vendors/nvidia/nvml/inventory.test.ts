import { expect, it } from "vitest";
import { Inventory } from "../../../../../agent/vendors/nvidia/nvml/inventory.ts";
import { processListsFor } from "../../../../../agent/vendors/nvidia/nvml/reader/processes.ts";
import { unidentified } from "../../../../../agent/vendors/nvidia/nvml/unidentified.ts";
import { XidLog } from "../../../../../agent/vendors/nvidia/nvml/xids.ts";
import { fakeClock } from "../../../../support/builders.ts";

function oneGpu() {
  const clock = fakeClock();
  const inventory = new Inventory(clock, 5000, "/nonexistent");
  inventory.note({ kind: "driver", driver: { library: "", count: 1 } }, {});
  inventory.note({ kind: "identity", identity: { ...unidentified(0, undefined), uuid: "GPU-a" } }, {});
  const record = (fields = {}) =>
    inventory.record({ index: 0, uuid: "GPU-a", ageMs: 0, readings: { powerWatts: 70 }, counters: {}, ...fields });
  return { clock, inventory, record, device: () => inventory.samples()[0].device };
}

it("lists a GPU as down once its reading is older than 5 s", () => {
  const { clock, record, device } = oneGpu();
  record();
  clock.advance(5000);
  expect(device()).toMatchObject({ up: true, powerWatts: 70 });
  clock.advance(1);
  expect([device().up, device().powerWatts]).toEqual([false, undefined]);
});

it("blames a GPU for an expired reading only when a call for it has stalled", () => {
  const { clock, inventory, record, device } = oneGpu();
  record();
  clock.advance(6000);
  expect(device().downReason).toBe("it has not been read in time");
  inventory.markStalled(0);
  expect(device().downReason).toBe("a driver call for it does not return");
});

it("ages a reading from when its calls began, not from when it arrived", () => {
  const { clock, record, device } = oneGpu();
  record({ ageMs: 3000 });
  clock.advance(2000);
  expect(device().up).toBe(true);
  clock.advance(1);
  expect(device().up).toBe(false);
});

it("ages PCIe throughput from when it was measured, not from when it arrived", () => {
  const { clock, record, device } = oneGpu();
  record({ measuredPcie: { throughput: { txBytesPerSecond: 9 }, ageMs: 900 } });
  clock.advance(4100);
  record();
  expect(device().pcie).toEqual({ txBytesPerSecond: 9 });
  clock.advance(1);
  expect([device().up, device().pcie]).toEqual([true, undefined]);
});

it("ignores a reading of another GPU under the same index", () => {
  const { record, device } = oneGpu();
  record();
  record({ uuid: "GPU-b", readings: { powerWatts: 500 } });
  expect(device().powerWatts).toBe(70);
});

it("counts an XID once when two processes see it", () => {
  const log = new XidLog(fakeClock());
  const [first, second] = [{}, {}];
  log.watchedBy(first);
  log.add(first, { 13: 2 });
  log.watchedBy(second);
  log.add(second, { 13: 1 });
  log.add(first, { 13: 1 });
  log.add(second, { 13: 1, 79: 1 });
  expect(log.counts).toEqual({ 13: 4, 79: 1 });
});

it("says when a GPU has more different XIDs than are counted", () => {
  const { inventory } = oneGpu();
  const sender = {};
  const raise = (codes: number) => {
    const counts = Object.fromEntries(Array.from({ length: codes }, (_, xid) => [xid, 1]));
    inventory.note({ kind: "xids", uuid: "GPU-a", counts }, sender);
    return [...inventory.passedLimits];
  };
  inventory.note({ kind: "watching", uuid: "GPU-a" }, sender);
  expect([raise(256), raise(257)]).toEqual([[], ["xidCodes"]]);
});

it("avoids the process list whose layout differs in early 535 drivers", () => {
  const newest = (version: string) => processListsFor(version)[0][0].name.slice(-3);
  expect(["535.54.03", "535.104.05", "550.54.14"].map(newest)).toEqual(["_v2", "_v3", "_v3"]);
});
