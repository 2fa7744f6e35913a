import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { differences, replay } from "../../../captures/replay.ts";
import { DCGM_MODELS, simulateDcgm } from "../../../simulators/dcgm/index.ts";
import { aCard, fakeFuriosa, type Version } from "../../../simulators/npu/furiosa.ts";
import { aDie, fakeRebellions } from "../../../simulators/npu/rebellions.ts";
import { MODELS, migDevice, simulateNvml, VERSION_MISMATCH } from "../../../simulators/nvml/index.ts";
import { run } from "../../../support/command.ts";
import { scratch } from "../../../support/processes.ts";
import { writeTree } from "../../../support/tool-source.ts";

const MIB = 2 ** 20;
const HOST = "planted-node7.corp.example";
const UUID = "9f3c1a7e-55d2-4b8e-a1c0-7e57ab1e0001";
const SERIAL = "1324921098765";
const PID = 3_141_592;
const COMMAND = '/home/plantedperson/bin/plantedprogram --token=plantedtoken 27182818 | tee "plantedfile" 비밀';
const SECRETS = ["planted", "corp.example", UUID, UUID.slice(0, 8), SERIAL, "비밀"];

/** What is not simulated is named as missing, so that no hardware of the machine is read. */
const NOTHING_ELSE = ["--nvml-library", "/none", "--rbln-command", "/none", "--furiosa-command", "/none"];

async function capture(args: string[]) {
  const file = join(scratch(), "capture.json");
  const dcgm = args.includes("--dcgm-library") ? [] : ["--no-dcgm"];
  const env = { NODE_NAME: HOST, USER: "plantedperson" };
  const result = await run(["doctor", "--capture", file, ...NOTHING_ELSE, ...dcgm, ...args], { env });
  expect(result, result.stderr).toMatchObject({ code: 0 });
  const text = readFileSync(file, "utf8");
  for (const secret of SECRETS) expect(text.toLowerCase()).not.toContain(secret);
  expect(text).not.toMatch(/\b(?:3141[5-7]\d\d|27182818)\b/);
  return { ...JSON.parse(text), printed: result.stdout };
}

/** Replays change globals, so those of concurrent tests take turns. */
let replays: Promise<unknown> = Promise.resolve();
function replayed(recorded: any) {
  const devices = replays.then(() => replay(recorded));
  replays = devices.catch(() => {});
  return devices;
}

async function expectFaithfulReplay(recorded: any) {
  const devices = await replayed(recorded);
  expect(differences(recorded.devices, devices)).toEqual([]);
  expect(differences(devices, recorded.devices)).toEqual([]);
}

describe.concurrent("a capture of NVIDIA GPUs", () => {
  it("holds the driver's raw answers, masked, and replays to the same devices", async () => {
    const processes = [{ pid: PID, memoryMiB: 1000, smPercent: 40 }];
    const nvml = simulateNvml([
      {
        ...MODELS.h100,
        uuid: `GPU-${UUID}`,
        serial: SERIAL,
        powerWatts: 321,
        processes,
        lanes: { sm: 80, tensor: 55, dram: "NaN" },
        nvlink: { ...MODELS.h100.nvlink, txMiBps: 100 },
      },
      { ...MODELS.h100Mig, mig: [migDevice(2, { uuid: `MIG-${UUID.replace(/1$/, "2")}`, processes })] },
      { ...MODELS.geforce, processes: Array.from({ length: 200 }, (_, n) => ({ pid: PID + n })) },
      "gb10",
      { ...MODELS.t4, fault: "lost" },
    ]);
    const recorded = await capture(nvml.args);
    const [h100, mig, geforce, , lost] = recorded.devices;
    expect(h100).toMatchObject({ powerWatts: 321, lanes: { tensor: 0.55 }, serial: "SERIAL0001" });
    expect(h100.processes).toMatchObject([{ pid: 1001, memoryBytes: 1000 * MIB }]);
    expect(mig.processes).toMatchObject([{ pid: 1001, partition: "2" }]);
    expect(new Set(geforce.processes.map(({ pid }) => pid)).size).toBe(200);
    expect(lost.up).toBe(false);
    await expectFaithfulReplay(recorded);

    // A changed answer changes the device, so the replay does not merely repeat the expectation.
    const power = recorded.nvml.samples[1].calls.find(({ call }) => call === "nvmlDeviceGetPowerUsage");
    expect(power).toMatchObject({ returns: 0, wrote: [321_000] });
    power.wrote = [123_000];
    expect(differences(recorded.devices, await replayed(recorded))).toEqual([
      "devices.0.powerWatts: expected 321, got 123",
    ]);
  });

  it("names the symbols that an old driver lacks, and holds DCGM's values", async () => {
    const nvml = simulateNvml([{ ...MODELS.t4, uuid: `GPU-${UUID}` }, "a100Mig"], { oldDriver: true });
    const dcgm = simulateDcgm([
      { ...DCGM_MODELS.t4, uuid: `GPU-${UUID}`, values: { tensor: 0.5, fp64: "notSupported" } },
      { ...DCGM_MODELS.a100, instances: { 3: { sm: 0.25 }, 4: {}, 5: {}, 6: {} } },
    ]);
    const recorded = await capture([...nvml.args, ...dcgm.args]);
    expect(recorded.nvml.missingSymbols).toContain("nvmlDeviceGetMemoryInfo_v2");
    expect(recorded.devices[0]).toMatchObject({ laneSource: "dcgm", lanes: { tensor: 0.5 } });
    expect(recorded.devices[1].partitions[0].lanes.sm).toBe(0.25);
    expect(dcgm.leftovers()).toEqual([]);
    await expectFaithfulReplay(recorded);
  });

  it("leaves out a GPU that crashes the driver, and says so", async () => {
    const recorded = await capture(simulateNvml([{ ...MODELS.t4, fault: "segfault" }, "t4"]).args);
    expect(recorded.devices.map(({ device }) => device)).toEqual(["gpu1"]);
    expect(recorded.printed).toContain("gpu0 is left out");
    await expectFaithfulReplay(recorded);
  });

  it("holds the refusal of a driver that does not start", async () => {
    const recorded = await capture(simulateNvml(["t4"], { initError: VERSION_MISMATCH }).args);
    expect(recorded.nvml.samples[0].calls[0]).toMatchObject({ call: "nvmlInit_v2", returns: VERSION_MISMATCH });
    expect(recorded.printed).toContain("version mismatch");
    await expectFaithfulReplay(recorded);
  });
});

describe.concurrent("a capture of NPUs", () => {
  it.each<Version>(["2024.1", "2026.1", "2026.4", "warboy"])("masks and replays FuriosaAI's %s", async (version) => {
    const processes = [{ pid: PID, command: COMMAND, cores: [0, 1] as [number, number] }];
    const tool = fakeFuriosa([aCard(0, { uuid: UUID.toUpperCase(), serial: SERIAL, processes }), aCard(1)], {
      version,
    });
    const recorded = await capture(tool.flags);
    expect(recorded.devices[0]).toMatchObject({ powerWatts: 120, processes: [{ pid: 1001, name: "program1" }] });
    expect(recorded.devices[0].utilization).toBeGreaterThan(0);
    await expectFaithfulReplay(recorded);
  });

  it.each([true, false])("masks and replays Rebellions' tool and attributes (JSON: %s)", async (json) => {
    const contexts = [{ pid: PID, name: "plantedprogram", bytes: 2 ** 30, percent: 10 }];
    // Both are NPU 0 of a group, so only the driver's attribute tells whose the context is.
    const tool = fakeRebellions([aDie(0, { uuid: UUID, serial: SERIAL, contexts }), aDie(1, { npu: 0 })], { json });
    const sys = scratch();
    writeTree(sys, { "class/rebellions/rbln0/ctx_info": `${PID},0,1,1,1024,idle,10\n` });
    const recorded = await capture([...tool.flags, "--sys-root", sys]);
    expect(recorded.devices[0].processes).toMatchObject([{ pid: 1001, name: "program1", memoryBytes: 2 ** 30 }]);
    await expectFaithfulReplay(recorded);
  });

  it.each(["cut", "warning", "exit"] as const)(
    "gives nothing away when the tools' output is at fault: %s",
    async (fault) => {
      const contexts = Array(20).fill({ pid: PID, name: "plantedprogram", bytes: 1, percent: 1 });
      const rebellions = fakeRebellions([aDie(0, { uuid: UUID, serial: SERIAL, contexts })]);
      const furiosa = fakeFuriosa([
        aCard(0, { processes: Array(3).fill({ pid: PID, command: COMMAND, cores: [0, 7] }) }),
      ]);
      rebellions.fault(fault);
      furiosa.fault(fault, "ps");
      await expectFaithfulReplay(await capture([...rebellions.flags, ...furiosa.flags]));
    },
  );
});

describe.concurrent("doctor --capture refuses", () => {
  const attempt = (file: string, ...args: string[]) => run(["doctor", "--capture", file, ...NOTHING_ELSE, ...args]);

  it("to overwrite a file, or to follow a link", async () => {
    const [file, link, target] = ["file", "link", "target"].map((name) => join(scratch(), name));
    writeFileSync(file, "mine");
    symlinkSync(target, link);
    for (const path of [file, link])
      expect(await attempt(path, ...fakeFuriosa().flags)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("exists already"),
      });
    expect(readFileSync(file, "utf8")).toBe("mine");
    expect(existsSync(target)).toBe(false);
  });

  it.each([
    ["a missing folder", "none/file", [], 1, "its folder does not exist"],
    ["a machine without accelerators", "file", [], 1, "nothing to capture"],
    ["the demo", "file", ["--demo"], 2, "leave out --demo"],
  ])("%s", async (_, name, args, code, says) => {
    const file = join(scratch(), name);
    expect(await attempt(file, ...args)).toMatchObject({ code, stderr: expect.stringContaining(says) });
    expect(existsSync(file)).toBe(false);
  });
});
