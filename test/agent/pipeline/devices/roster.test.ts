import { expect, it } from "vitest";
import { noFacts } from "../../../../agent/model/source.ts";
import { createRoster } from "../../../../agent/pipeline/devices/roster.ts";
import { aDevice } from "../../../support/builders.ts";

function lister() {
  const roster = createRoster();
  return (devices, supplements = []) =>
    roster({ ...noFacts(), devices: devices.map((device) => ({ at: 0, device })), supplements }).map(
      (one) => one.device,
    );
}

it("lists each device once, in order", () => {
  const listed = lister()([aDevice({ index: 10 }), aDevice({ index: 2 }), aDevice({ index: 2 })]);
  expect(listed.map((one) => one.device)).toEqual(["gpu2", "gpu10"]);
});

it("keeps a device that has gone as down, with its XIDs and no readings, until it returns", () => {
  const list = lister();
  const device = aDevice({ model: "H100", powerWatts: 300, counters: { energyJoules: 5, xidErrors: { 79: 1 } } });
  list([device]);
  const [gone] = list([]);
  expect(gone).toMatchObject({ model: "H100", up: false, counters: { xidErrors: { 79: 1 } } });
  expect([gone.powerWatts, gone.counters.energyJoules]).toEqual([undefined, undefined]);
  expect(list([device])).toEqual([device]);
});

it("forgets a device whose slot another has taken", () => {
  const list = lister();
  list([aDevice({ uuid: "old", pciBusId: "0000:03:00.0" })]);
  expect(list([aDevice({ uuid: "new", pciBusId: "0000:03:00.0" })]).map((one) => one.uuid)).toEqual(["new"]);
});

it("does not mistake a renumbered neighbour for a lost device", () => {
  const list = lister();
  list([aDevice({ uuid: "a", pciBusId: "3" }), aDevice({ index: 1, uuid: "b", pciBusId: "4" })]);
  expect(list([aDevice({ uuid: "b", pciBusId: "4" })]).map((one) => [one.uuid, one.up])).toEqual([
    ["b", true],
    ["a", false],
  ]);
});

it("adds a supplement's lanes, and lets the device's own win", () => {
  const own = aDevice({
    laneSource: "none",
    laneHint: "install DCGM",
    lanes: { nvdec: 0.1, sm: undefined },
    pcie: { width: 16 },
  });
  const extra = { uuid: own.uuid, laneSource: "dcgm", lanes: { sm: 0.9, nvdec: 0.7 }, pcie: { txBytesPerSecond: 5 } };
  expect(lister()([own], [extra])[0]).toMatchObject({
    laneSource: "dcgm",
    laneHint: undefined,
    lanes: { sm: 0.9, nvdec: 0.1 },
    pcie: { width: 16, txBytesPerSecond: 5 },
  });
  expect(lister()([{ ...own, up: false }], [extra])[0].lanes).toBeUndefined();
});

it("keeps apart two vendors' devices with one UUID, also while the first is away", () => {
  const list = lister();
  const [first, second] = ["rebellions", "furiosa"].map((vendor) => aDevice({ vendor, uuid: "0" }));
  expect(list([first, second]).map((one) => one.uuid)).toEqual(["0", "0-furiosa"]);
  expect(list([second])).toMatchObject([
    { uuid: "0", up: false },
    { uuid: "0-furiosa", up: true },
  ]);
});
