import { describe, expect, it } from "vitest";
import { furiosa } from "../../../../agent/vendors/furiosa/index.ts";
import { aCard, type Card, fakeFuriosa, furiosaAnswers, type Version } from "../../../simulators/npu/furiosa.ts";
import { isRunning } from "../../../support/processes.ts";
import { toolSourceOf } from "../../../support/tool-source.ts";

const GIB = 2 ** 30;
const SECRET = "hunter2";
const server = (pid: number, ...cores: [number, number]) => ({
  pid,
  cores,
  command: `/usr/bin/python3 serve.py --api-key ${SECRET} | tee {"a": []}`,
});

async function sourceOn(cards: Card[], version: Version = "2026.1") {
  const tool = fakeFuriosa(cards, { version });
  return { tool, ...(await toolSourceOf(furiosa, tool.path)) };
}

describe("the FuriosaAI source", () => {
  const memory = { memoryUsedBytes: 12 * GIB, memoryTotalBytes: 47.5 * GIB, clockHertz: { core: 2e9 } };
  const driverVersion = "2026.2.0, def5678";

  it.each([
    ["2024.1", {}],
    ["2025.2", { driverVersion }],
    ["2026.1", { driverVersion, ...memory }],
    ["2026.4", { driverVersion, ...memory, powerLimitWatts: 300 }],
  ] as const)("reads version %s as the same device", async (version, extra) => {
    const card = aCard(2, { processes: [server(70, 0, 3), server(71, 4, 7)] });
    const { state, devices } = await (await sourceOn([card], version)).next();
    expect(state).toBe("ok");
    expect(devices).toEqual([
      {
        vendor: "furiosa",
        device: "npu2",
        index: 2,
        uuid: card.uuid,
        card: card.uuid,
        serial: card.serial,
        model: "RNGD",
        architecture: "rngd",
        memoryKind: "dedicated",
        laneSource: "none",
        up: true,
        counters: {},
        firmwareVersion: "1.9.0, abc1234",
        pciBusId: "0000:a2:00.0",
        temperatureCelsius: { core: 55.5 },
        powerWatts: 122,
        utilization: expect.closeTo(0.6, 9),
        ...extra,
        cores: { 0: 0.8, 1: 0.8, 2: 0.8, 3: 0.8, 4: 0.4, 5: 0.4, 6: 0.4, 7: 0.4 },
        processes: [
          { pid: 70, name: "python3", utilization: 0.4 },
          { pid: 71, name: "python3", utilization: 0.2 },
        ],
      },
    ]);
  });

  it("reads a Warboy's utilization from a `top` that it ends, and only while it is in use", async () => {
    const { tool, next } = await sourceOn([aCard(0, { processes: [server(70, 1, 1)] })], "warboy");
    const busy = await next();
    expect(busy).toMatchObject({
      state: "ok",
      devices: [
        { model: "Warboy", cores: { 0: 0, 1: 0.8 }, utilization: 0.4, processes: [{ pid: 70, utilization: 0.4 }] },
      ],
    });
    expect(JSON.stringify(busy)).not.toContain(SECRET);
    expect(tool.runs().filter((run) => isRunning(run.pid))).toEqual([]);
    tool.set([aCard(0)]);
    const [idle] = (await next(5000)).devices;
    expect([idle.up, idle.utilization, idle.processes]).toEqual([true, undefined, []]);
    expect(tool.calls().filter((args) => args.startsWith("top"))).toHaveLength(1);
  });

  it("reads a Warboy's utilization also when `ps` fails", async () => {
    const { tool, next } = await sourceOn([aCard(0, { processes: [server(70, 0, 1)] })], "warboy");
    tool.fault("exit", "ps");
    expect(await next()).toMatchObject({ state: "degraded", devices: [{ utilization: 0.8, processes: undefined }] });
  });

  it("does not call a Warboy's core idle when `ps` has a process there that `top` did not show", async () => {
    const both = [aCard(0, { processes: [server(70, 0, 0), server(71, 1, 1)] })];
    const { tool, next } = await sourceOn(both, "warboy");
    const top = furiosaAnswers([aCard(0, { processes: [server(70, 0, 0)] })], "warboy")["top --interval 500"];
    tool.answer({ ...furiosaAnswers(both, "warboy"), "top --interval 500": top + top });
    const [{ cores, utilization }] = (await next()).devices;
    expect([cores, utilization]).toEqual([{ 0: 0.8 }, undefined]);
  });

  it("does not take another table for that of `status`", async () => {
    const { tool, next } = await sourceOn([aCard(0)], "2024.1");
    const answers = furiosaAnswers([aCard(0)], "2024.1");
    tool.answer({ ...answers, status: answers["info --format full"] });
    expect(await next()).toMatchObject({ state: "degraded", devices: [{ powerWatts: 120 }] });
  });

  it("asks less often for what changes slowly", async () => {
    const { tool, next } = await sourceOn([aCard(0)]);
    for (let second = 0; second < 6; second++) await next();
    const count = (command: string) => tool.calls().filter((args) => args.startsWith(command)).length;
    expect(["info", "status", "ps", "version"].map(count)).toEqual([6, 6, 2, 1]);
  });

  it("takes a small percentage for a percentage", async () => {
    const { next } = await sourceOn([aCard(0, { percents: [0.5, 1] })]);
    expect((await next()).devices[0].cores).toEqual({ 0: 0.005, 1: 0.01 });
  });

  it("gives no mean when a core cannot be read", async () => {
    const { next } = await sourceOn([aCard(0, { percents: [50, Number.NaN] })]);
    expect((await next()).devices).toMatchObject([{ up: true, cores: { 0: 0.5 }, utilization: undefined }]);
  });

  it("joins the commands by name, not by order", async () => {
    const cards = [aCard(1, { percents: [10] }), aCard(6, { percents: [60] })];
    const { tool, next } = await sourceOn(cards);
    const { "status --format json": status } = furiosaAnswers(cards.toReversed(), "2026.1");
    tool.answer({ ...furiosaAnswers(cards, "2026.1"), "status --format json": status });
    expect((await next()).devices).toMatchObject([
      { device: "npu1", utilization: 0.1 },
      { device: "npu6", utilization: 0.6 },
    ]);
  });

  it("marks a dead card among live ones, also when only `status` still lists it", async () => {
    const { tool, next } = await sourceOn([aCard(0), aCard(1)]);
    await next();
    const { "info --format json": info } = furiosaAnswers([aCard(1)], "2026.1");
    tool.answer({
      ...furiosaAnswers([aCard(0, { liveness: "dead" }), aCard(1)], "2026.1"),
      "info --format json": info,
    });
    expect((await next()).devices).toMatchObject([
      { uuid: aCard(0).uuid, up: false, downReason: 'its liveness is "dead"' },
      { up: true, powerWatts: 121 },
    ]);
  });

  it("marks a card whose heartbeat has stopped, but not one whose heartbeat never moved", async () => {
    const { next, sysfs } = await sourceOn([aCard(0), aCard(1)], "2026.4");
    const beat = (index: number, count: number) =>
      sysfs({ [`class/rngd_mgmt/rngd!npu${index}mgmt/heartbeat`]: `${count}\n` });
    const ups = async (afterMs: number) => (await next(afterMs)).devices.map((card) => card.up);
    beat(0, 1);
    beat(1, 0);
    await next();
    beat(0, 2);
    expect([await ups(2000), await ups(4000), await ups(2000)]).toEqual([
      [true, true],
      [true, true],
      [false, true],
    ]);
    beat(0, 3);
    expect(await ups(2000)).toEqual([true, true]);
  });

  it("takes a Warboy's health and driver version from the driver", async () => {
    const { next, sysfs } = await sourceOn([aCard(0)], "warboy");
    sysfs({ "class/npu_mgmt/npu0_mgmt/alive": "0\n", "class/npu_mgmt/npu0_mgmt/version": "1.9.2, 0a1b2c3\n" });
    expect((await next()).devices).toMatchObject([{ up: false, driverVersion: "1.9.2, 0a1b2c3" }]);
  });

  it.each(["exit", "cut", "flood"] as const)("loses only the readings of `status` to the fault %s", async (fault) => {
    const { tool, next } = await sourceOn([aCard(0)]);
    await next();
    tool.fault(fault, "status");
    const { state, detail, devices } = await next();
    expect([state, detail]).toEqual(["degraded", expect.stringContaining("`furiosa-smi status --format json`")]);
    expect([devices[0].powerWatts, devices[0].utilization, devices[0].memoryUsedBytes]).toEqual([
      120,
      undefined,
      undefined,
    ]);
    tool.fault();
    expect((await next(2000)).state).toBe("ok");
  });

  it("does not wait for a hung `status` in every reading", async () => {
    const { tool, next } = await sourceOn([aCard(0)]);
    tool.fault("hang", "status");
    await next();
    expect(await next()).toMatchObject({
      detail: expect.stringContaining("no answer"),
      devices: [{ powerWatts: 120 }],
    });
    expect(tool.children()).toHaveLength(1);
  });

  it.each(["cut", "warning", "exit"] as const)("never quotes `ps`, also with the fault %s", async (fault) => {
    const { tool, next } = await sourceOn([aCard(0, { processes: [server(70, 0, 7), server(71, 0, 7)] })]);
    tool.fault(fault, "ps");
    const result = await next();
    expect(result.detail).toMatch(/^`furiosa-smi ps --format json` [^:]+$/);
    expect(JSON.stringify(result)).not.toContain(SECRET);
  });
});
