import { describe, expect, it } from "vitest";
import { nodeName } from "../../../../agent/access/host-name.ts";
import { rebellions } from "../../../../agent/vendors/rebellions/index.ts";
import { aDie, aMaxCard, type Die, fakeRebellions, rebellionsAnswers } from "../../../simulators/npu/rebellions.ts";
import { toolSourceOf } from "../../../support/tool-source.ts";

const GIB = 2 ** 30;
const python = (pid: number, bytes = GIB, percent = 10) => ({ pid, name: "python3", bytes, percent });

async function sourceOn(dies: Die[], json = true) {
  const tool = fakeRebellions(dies, { json });
  return { tool, ...(await toolSourceOf(rebellions, tool.path)) };
}

describe("the Rebellions source", () => {
  it("reads everything in one run of the tool", async () => {
    const { tool, next } = await sourceOn([aDie(3, { contexts: [python(70), python(70, 2 * GIB, 15)] })]);
    const { state, devices } = await next();
    expect(state).toBe("ok");
    expect(devices).toEqual([
      {
        vendor: "rebellions",
        device: "rbln3",
        index: 3,
        uuid: aDie(3).uuid,
        model: "RBLN-CA22",
        up: true,
        card: aDie(3).serial,
        serial: aDie(3).serial,
        memoryKind: "dedicated",
        laneSource: "none",
        driverVersion: "3.1.1",
        firmwareVersion: "3.1.0",
        pciBusId: "0000:43:00.0",
        pciDeviceId: "1220",
        numaNode: 1,
        utilization: 0.25,
        memoryUsedBytes: 2 * GIB,
        memoryTotalBytes: 16 * GIB,
        powerWatts: 53,
        temperatureCelsius: { core: 43 },
        performanceState: 2,
        pcie: { generation: 5, width: 8 },
        counters: {},
        processes: [{ pid: 70, name: "python3", memoryBytes: 3 * GIB, utilization: 0.25 }],
      },
    ]);
    expect(tool.runs()).toMatchObject([{ args: "--json", locale: "C" }]);
  });

  it.each([true, false])("counts a card's power once (JSON: %s)", async (json) => {
    const { devices } = await (await sourceOn([...aMaxCard(0, 45.5), ...aMaxCard(4, 200)], json)).next();
    expect(devices.map((die) => die.powerWatts ?? "")).toEqual([45.5, "", "", "", 200, "", "", ""]);
    expect(devices.map((die) => devices.findIndex((other) => other.card === die.card))).toEqual([
      0, 0, 0, 0, 4, 4, 4, 4,
    ]);
    expect(new Set(devices.map((die) => die.model))).toEqual(new Set(["RBLN-CA25"]));
  });

  it("takes a die without a serial for a card of its own", async () => {
    const { next } = await sourceOn([
      aDie(0, { serial: "" }),
      aDie(1, { serial: "" }),
      aDie(2, { json: { sid: null } }),
    ]);
    expect((await next()).devices.map((die) => die.powerWatts)).toEqual([50, 51, 52]);
  });

  it("keeps a card's power when its first die dies, and that die's identity", async () => {
    const dies = aMaxCard(0, 90);
    const { tool, next } = await sourceOn(dies);
    await next();
    const blank = { uuid: "N/A", sid: "N/A", pci: {}, card_power: "N/A", temperature: "N/A", util: "N/A", memory: {} };
    tool.set([{ ...dies[0], json: blank }, { ...dies[1], status: "fault" }, dies[2], dies[3]]);
    const { state, devices } = await next();
    expect(state).toBe("degraded");
    expect(devices).toMatchObject([
      { uuid: dies[0].uuid, card: dies[0].serial, up: false, downReason: "it gives no readings" },
      { up: false, downReason: 'its status is "fault"' },
      { up: true, powerWatts: 90 },
      { up: true, powerWatts: undefined },
    ]);
  });

  it("refuses more devices than any host has", async () => {
    const { next } = await sourceOn(Array.from({ length: 257 }, (_, index) => aDie(index)));
    await expect(next()).rejects.toThrow("more than the limit of 256 devices");
  });

  it("gives the same devices in any order", async () => {
    const dies = [aDie(0), ...aMaxCard(8, 70), aDie(5)];
    const { tool, next } = await sourceOn(dies);
    const before = await next();
    tool.set(dies.toReversed());
    expect((await next()).devices).toEqual(before.devices);
    expect(before.devices.map((die) => die.index)).toEqual([0, 5, 8, 9, 10, 11]);
  });

  it("does not give a dead die the identity of one that has been renumbered", async () => {
    const { tool, next } = await sourceOn([aDie(0)]);
    await next();
    tool.set([aDie(0, { status: "fault", json: { uuid: null, pci: null } }), { ...aDie(0), index: 1 }]);
    expect((await next()).devices.map((die) => die.uuid)).toEqual([`${nodeName()}-rbln0`, aDie(0).uuid]);
  });

  it("leaves out only the reading whose unit is unknown, and says so", async () => {
    const { next } = await sourceOn([aDie(0, { json: { card_power: "12dBm", new_key: { a: [1] } } })]);
    const { state, notes, devices } = await next();
    expect(state).toBe("ok");
    expect(devices).toMatchObject([{ powerWatts: undefined, utilization: 0.25 }]);
    expect(notes).toEqual([{ detail: 'rbln-smi prints power in the unknown unit "dBm", which is left out' }]);
  });

  it("settles on the table of a tool without JSON, and takes JSON after an upgrade", async () => {
    const dies = [aDie(0, { contexts: [python(70)] })];
    const { tool, next } = await sourceOn(dies, false);
    await next();
    expect(await next()).toMatchObject({
      state: "ok",
      devices: [
        { uuid: `${nodeName()}-0000:40:00.0`, memoryUsedBytes: 2 * GIB, processes: [{ pid: 70, memoryBytes: GIB }] },
      ],
    });
    expect(tool.calls()).toEqual(["--json", "-j", "", ""]);
    tool.answer(rebellionsAnswers(dies));
    expect((await next(60_000)).devices[0].uuid).toBe(dies[0].uuid);
  });

  it("keeps identities when JSON stops working and the table still does", async () => {
    const dies = aMaxCard(0, 90);
    const { tool, next } = await sourceOn(dies);
    await next();
    tool.answer(rebellionsAnswers(dies, false));
    const { state, detail, devices } = await next();
    expect([state, detail]).toEqual(["degraded", expect.stringContaining("`rbln-smi --json` exited with status 2")]);
    expect(devices.map((die) => [die.uuid, die.card])).toEqual(dies.map((die) => [die.uuid, die.serial]));
  });

  it("ties a context to one of two dies with the same number only when the driver says which", async () => {
    const { next, sysfs } = await sourceOn([aDie(0), aDie(1, { npu: 0, contexts: [python(70)] }), aDie(2)]);
    expect((await next()).devices.map((die) => die.processes)).toEqual([undefined, undefined, []]);
    sysfs({
      "class/rebellions/rbln0/ctx_info": "0, 3, 1, 0, 0, 0, 0\n",
      "class/rebellions/rbln1/ctx_info": "70, 10, 1, 0, 1024, 0, 100\n71, 11, 1, 0, 1024, 0, 100\n",
    });
    expect((await next()).devices.map((die) => die.processes)).toEqual([
      [],
      [{ pid: 70, name: "python3", memoryBytes: GIB, utilization: 0.1 }, { pid: 71 }],
      [],
    ]);
  });
});
