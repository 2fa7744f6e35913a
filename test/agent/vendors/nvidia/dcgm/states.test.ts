import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { findLibraries, LIBRARY_FOLDERS } from "../../../../../agent/access/driver/library-search.ts";
import { dcgmHost } from "../../../../../agent/vendors/nvidia/dcgm/settings.ts";
import { DCGM_FAULTS, type DcgmEngine, HEALTHY, LOCAL_HOST, simulateDcgm } from "../../../../simulators/dcgm/index.ts";
import { eventually } from "../../../../support/processes.ts";
import { aGpu, rig, supplementOf } from "./rig.ts";

const isOk = ({ state }) => expect(state).toBe("ok");
const settled = ({ warming }) => expect(warming).toBe(false);

describe.concurrent("DCGM is not loaded", () => {
  it.for([
    ["no GPU is there", [], {}, "absent", /no NVIDIA GPU/],
    ["every GPU has GPM", [aGpu(0, { laneSource: "gpm" })], {}, "absent", /GPM/],
    ["the card is a GeForce", [aGpu(0, { model: "NVIDIA GeForce RTX 4090" })], {}, "absent", /GeForce/],
    ["the card is too old", [aGpu(0, { architecture: "Pascal" })], {}, "absent", /Volta or newer/],
    ["it is turned off", [aGpu(0)], { "no-dcgm": "true" }, "disabled", /--no-dcgm/],
  ] as const)("when %s", async ([, devices, flags, state, detail], { onTestFinished }) => {
    const sim = simulateDcgm(["t4"]);
    const { sample } = await rig({ "dcgm-library": sim.library, ...flags }, [...devices], onTestFinished);
    const result = await sample();
    expect(result).toMatchObject({ state, detail: expect.stringMatching(detail) });
    expect(result.warming).toBeFalsy();
    await sleep(500);
    expect(sim.journal()).toEqual([]);
  });

  const installed = findLibraries(["libdcgm.so.4", "libdcgm.so.3"], LIBRARY_FOLDERS).length > 0;
  it.skipIf(installed)("when it is not installed, which the hint says", async ({ onTestFinished }) => {
    const result = await (await rig({}, [aGpu(0)], onTestFinished)).sample();
    expect(result).toMatchObject({ state: "absent", detail: "gpu0: DCGM is not installed", warming: false });
    expect(supplementOf(result)?.laneHint).toMatch(/not installed\. Install /);
  });

  it("until a GPU needs it, and is let go when none does any more", async ({ onTestFinished }) => {
    const sim = simulateDcgm(["t4"]);
    const devices = [aGpu(0, { up: false })];
    const { sample, until, clock } = await rig({ "dcgm-library": sim.library }, devices, onTestFinished);
    expect(await sample()).toMatchObject({ state: "absent", waiting: true });
    devices[0].up = true;
    await until(isOk);
    devices[0].up = false;
    await sample();
    devices[0].up = true;
    isOk(await sample());

    devices.pop();
    clock.advance(11_000);
    await sample();
    await eventually(() => expect([sim.count("shutdown"), sim.leftovers()]).toEqual([1, []]));
  });
});

describe.concurrent("a set-up that fails", () => {
  it.for<[string, DcgmEngine, string, RegExp]>([
    ["without permission", { noPermission: true }, "failed", /no permission.*non-root \(-29\)/],
    ["beside a profiler", { profilerInUse: true }, "degraded", /in use by a profiler/],
    ["on a full host engine", { errors: { dcgmFieldGroupCreate: -24 } }, "failed", /no room/],
    ["on another major version", { errors: { dcgmConnect_v2: -12 } }, "failed", /does not match its host engine/],
    ["with an unknown code", { errors: { dcgmStartEmbedded_v2: -99 } }, "failed", /unknown error \(-99\)/],
  ])("%s is named, backs off and recovers", async ([, fault, state, detail], { onTestFinished }) => {
    const sim = simulateDcgm(["t4"], fault);
    const { until, sample } = await rig({ "dcgm-library": sim.library }, [aGpu(0)], onTestFinished);
    const result = await until(settled);
    expect(result).toMatchObject({ state, detail: expect.stringMatching(detail), fix: expect.any(String) });
    expect(supplementOf(result)).toEqual({ uuid: aGpu(0).uuid, laneHint: expect.stringMatching(detail) });

    await eventually(() => expect(sim.count("shutdown")).toBe(1));
    for (let round = 0; round < 5; round++) expect((await sleep(100).then(sample)).state).toBe(state);
    expect([sim.count("init"), sim.leftovers()]).toEqual([1, []]);

    sim.setEngine(HEALTHY);
    await until(isOk, 5000);
  });

  it("keeps a GPU's own advice, unless that is to install DCGM", async ({ onTestFinished }) => {
    const sim = simulateDcgm(["t4", "t4"], { noPermission: true });
    const devices = [aGpu(0, { laneHint: "Install DCGM." }), aGpu(1, { laneHint: "Update the driver." })];
    const result = await (await rig({ "dcgm-library": sim.library }, devices, onTestFinished)).until(settled);
    expect(supplementOf(result, 0)?.laneHint).toMatch(/^This GPU has no GPM, and DCGM has no permission/);
    expect(supplementOf(result, 1)?.laneHint).toMatch(/^Update the driver\. Also, DCGM has no permission/);
  });

  it("for a file that is no library names it", async ({ onTestFinished }) => {
    const { until } = await rig({ "dcgm-library": import.meta.filename }, [aGpu(0)], onTestFinished);
    expect(await until(settled)).toMatchObject({
      state: "failed",
      detail: expect.stringMatching(/could not be loaded/),
    });
  });

  it("by blocking holds up no sample, says so, and can be closed", async ({ onTestFinished }) => {
    const sim = simulateDcgm(["t4"], { fault: "hang", faultIn: "dcgmWatchFields" });
    const { until, sample, source } = await rig({ "dcgm-library": sim.library }, [aGpu(0)], onTestFinished);
    expect(await sample()).toMatchObject({ warming: true });
    expect((await until(settled)).detail).toBe("gpu0: DCGM is slow to set up (dcgmWatchFields)");
    await source.close?.();
  });
});

describe.concurrent("a running DCGM", () => {
  it.for([
    ["hang", "failed", /gave no answer .* in dcgmEntitiesGetLatestValues/],
    ["segfault", "failed", /SIGSEGV/],
    ["error", "failed", /\(-3\)/],
    ["disconnected", "failed", /host engine does not answer/],
    ["paused", "degraded", /paused/],
  ] as const)("loses its lanes to the fault %s, and recovers", async ([fault, state, detail], { onTestFinished }) => {
    const sim = simulateDcgm(["t4"]);
    const { until } = await rig({ "dcgm-library": sim.library }, [aGpu(0)], onTestFinished);
    await until(isOk);
    sim.setEngine(DCGM_FAULTS[fault]);
    const result = await until((one) => expect(one.state).toBe(state));
    expect(result.detail).toMatch(detail);
    expect(supplementOf(result)?.lanes).toBeUndefined();
    sim.setEngine(HEALTHY);
    await until(isOk, 500);
    expect(sim.count("init")).toBe(fault === "paused" ? 1 : 2);
  });

  it("waits for first values, and starts again when they never come", async ({ onTestFinished }) => {
    const sim = simulateDcgm(["t4"], { firstValueMs: 3_600_000 });
    const { until, sample } = await rig({ "dcgm-library": sim.library }, [aGpu(0)], onTestFinished);
    await until(() => expect(sim.count("+watch")).toBe(1));
    expect(await sleep(200).then(sample)).toMatchObject({ warming: true });
    expect((await until(settled, 1000)).detail).toMatch(/no current values/);
    sim.setEngine({ firstValueMs: 0 });
    await until(isOk, 1000);
    expect(sim.count("init")).toBe(2);
  });

  it("connects again after a restart of the host engine, without taking its counters", async ({ onTestFinished }) => {
    const sim = simulateDcgm(["t4"], { hostEngine: LOCAL_HOST });
    const { until, clock } = await rig({ "dcgm-library": sim.library }, [aGpu(0)], onTestFinished);
    await until(isOk);
    sim.setEngine({ hostEngine: undefined });
    await until(({ detail }) => expect(detail).toMatch(/host engine does not answer/));
    clock.advance(10_000);
    await until(({ detail }) => expect(detail).toMatch(/dcgmConnect_v2/));

    sim.restartHostEngine();
    sim.setEngine({ hostEngine: LOCAL_HOST });
    clock.advance(10_000);
    await until(isOk);
    expect(sim.count("embed")).toBe(0);
  });

  it("embeds when the host engine stays away, and makes way when it is back", async ({ onTestFinished }) => {
    const sim = simulateDcgm(["t4"], { hostEngine: LOCAL_HOST });
    const { until } = await rig({ "dcgm-library": sim.library }, [aGpu(0)], onTestFinished);
    await until(isOk);
    sim.setEngine({ hostEngine: undefined });
    await until(({ detail }) => expect(detail).toMatch(/embedded engine:/), 30_000);
    sim.setEngine({ hostEngine: LOCAL_HOST });
    await until(({ detail }) => expect(detail).toMatch(/host engine:/), 30_000);
    expect(sim.count("stop")).toBe(sim.count("embed"));
  });

  it("uses only the host engine that was named", async ({ onTestFinished }) => {
    const sim = simulateDcgm(["t4"], { hostEngine: LOCAL_HOST });
    const socket = `${sim.folder}/engine.sock`;
    const flags = { "dcgm-library": sim.library, "dcgm-host": `unix://${socket}` };
    const { until } = await rig(flags, [aGpu(0)], onTestFinished);
    expect(await until(settled)).toMatchObject({ state: "failed", detail: expect.stringMatching(/does not answer/) });
    sim.setEngine({ hostEngine: socket });
    await until(isOk, 1000);
    expect(sim.journal().filter((line) => /^(connect|embed)/.test(line))).toEqual([`connect ${socket}`]);
  });
});

it.each([
  ["localhost", "localhost:5555"],
  [" nvidia-dcgm.gpu-operator:5556 ", "nvidia-dcgm.gpu-operator:5556"],
  ["tcp://[::1]:5555", "[::1]:5555"],
  ["/run/dcgm.sock", "/run/dcgm.sock"],
  ["localhost:99999", undefined],
  ["http://localhost:5555", undefined],
  ["", undefined],
])("--dcgm-host reads %j as %s", (text, address) => {
  expect((dcgmHost.type.parse(text) as any)?.address).toBe(address);
});
