import { expect, it } from "vitest";
import { Inventory } from "../../../../../agent/vendors/nvidia/nvml/inventory.ts";
import { processListsFor } from "../../../../../agent/vendors/nvidia/nvml/reader/processes.ts";
import { unidentified } from "../../../../../agent/vendors/nvidia/nvml/unidentified.ts";
import { XidLog } from "../../../../../agent/vendors/nvidia/nvml/xids.ts";
import { fakeClock } from "../../../../support/builders.ts";

function gpus(count = 1) {
  const clock = fakeClock();
  const pace = { periodMs: 1000 };
  const inventory = new Inventory(clock, pace, "/nonexistent");
  const sender = {};
  const identify = (index: number, uuid: string, by = sender) =>
    inventory.note({ kind: "identity", identity: { ...unidentified(index, undefined), uuid } }, by);
  inventory.note({ kind: "driver", driver: { library: "", count } }, sender);
  for (let index = 0; index < count; index++) identify(index, `GPU-${"ab"[index]}`);
  const record = (fields = {}, by = sender) =>
    inventory.note(
      { kind: "readings", readings: [{ index: 0, ageMs: 0, changes: { powerWatts: 70 }, ...fields }] },
      by,
    );
  return { clock, pace, inventory, identify, record, device: (index = 0) => inventory.samples()[index].device };
}

it("lists a GPU as down once its reading is older than 5 s", () => {
  const { clock, record, device } = gpus();
  record();
  clock.advance(5000);
  expect(device()).toMatchObject({ up: true, powerWatts: 70 });
  clock.advance(1);
  expect([device().up, device().powerWatts]).toEqual([false, undefined]);
});

it("blames a GPU for an expired reading only when its call has stalled while another GPU was read", () => {
  const { clock, inventory, record, device } = gpus(2);
  record();
  record({ index: 1 });
  clock.advance(6000);
  inventory.markStalled(0, 5000);
  const stuck = { downCause: "driver", downReason: expect.stringContaining("global lock") };
  expect([device(0), device(1)]).toMatchObject([stuck, stuck]);
  record({ index: 1 });
  expect([device().downCause, device().downReason]).toEqual([undefined, "a driver call for it does not return"]);
});

it("keeps a reading for three periods of a slow driver, and for as long as a slow round goes on", () => {
  const { clock, pace, inventory, record, device } = gpus();
  record();
  pace.periodMs = 4000;
  clock.advance(12_000);
  expect(device().up).toBe(true);
  inventory.markSlow(0, 6000);
  clock.advance(6000);
  expect(device().up).toBe(true);
  clock.advance(1);
  expect(device().up).toBe(false);
});

it("ages a reading from when its calls began, not from when it arrived", () => {
  const { clock, record, device } = gpus();
  record({ ageMs: 1000 });
  clock.advance(4000);
  expect(device().up).toBe(true);
  clock.advance(1);
  expect(device().up).toBe(false);
});

it("keeps the values that have not changed, for each process apart, and drops those that are gone", () => {
  const { identify, record, device } = gpus();
  const other = {};
  record({ changes: { powerWatts: 70, utilization: 1, fanRatio: 0.5 } });
  identify(0, "GPU-a", other);
  record({ changes: { powerWatts: 300, utilization: 0 } }, other);
  record({ changes: { fanRatio: null } });
  expect([device().powerWatts, device().utilization, device().fanRatio]).toEqual([70, 1, undefined]);
});

it("ages PCIe throughput from when it was measured, not from when it arrived", () => {
  const { clock, record, device } = gpus();
  record({ measuredPcie: { throughput: { txBytesPerSecond: 9 }, ageMs: 900 } });
  clock.advance(4100);
  record();
  expect(device().pcie).toEqual({ txBytesPerSecond: 9 });
  clock.advance(1);
  expect([device().up, device().pcie]).toEqual([true, undefined]);
});

it("ignores a reading from a process that has another GPU under the same index", () => {
  const { identify, record, device } = gpus();
  const newer = {};
  identify(0, "GPU-b", newer);
  record({}, newer);
  record({ changes: { powerWatts: 500 } });
  expect(device()).toMatchObject({ uuid: "GPU-b", powerWatts: 70 });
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
  expect(log.events?.map(({ xid, sequence }) => `${sequence}:${xid}`).join()).toBe("1:13,2:13,3:13,4:13,5:79");
});

it("says when a GPU has more different XIDs than are counted", () => {
  const { inventory } = gpus();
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
