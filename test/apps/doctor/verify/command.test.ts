import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { aCard, furiosaAnswers } from "../../../simulators/npu/furiosa.ts";
import { aDie, aMaxCard, fakeRebellions, rebellionsJson, rebellionsTable } from "../../../simulators/npu/rebellions.ts";
import { fakeTool } from "../../../simulators/npu/tool.ts";
import { MODELS, type SimulatedGpu, simulateNvml, uuidOf, VERSION_MISMATCH } from "../../../simulators/nvml/index.ts";
import { run } from "../../../support/command.ts";
import { lacksSamples, SAMPLES } from "../../../support/tools.ts";
import { fakeNvidiaSmi, NOTHING_ELSE, simulateCapture, smiH100, smiLog } from "./nvidia-smi.ts";

const COMMAND = ["doctor", "--verify", "--interval", "250ms", ...NOTHING_ELSE];

async function verify(...flags: string[][]) {
  const { code, stdout, stderr } = await run([...COMMAND, "--json", ...flags.flat()]);
  expect(stderr).toBe("");
  const report = JSON.parse(stdout);
  const named = (matches: (reading: any) => boolean): string[] =>
    report.devices.flatMap(({ device, readings }) =>
      readings.filter(matches).map(({ reading }) => `${device} ${reading}`),
    );
  return {
    ...report,
    code,
    stdout,
    agreeing: named(({ result }) => result === "agree"),
    differing: named(({ result }) => result === "differ"),
    oneSided: named(({ onlyIn }) => onlyIn),
  };
}

describe.concurrent("doctor --verify on NVIDIA", () => {
  it("agrees with a tool that lists the same GPUs in another order, and names nothing private", async () => {
    const driver = simulateNvml([{ ...MODELS.h100, processes: [{ pid: 3_141_592, memoryMiB: 900 }] }, "h100"]);
    const process = { pid: 3_141_592, process_name: "/home/planted/a&b <c>", used_memory: "900 MiB" };
    const links = Array.from({ length: 18 }, (_, link) => `\t Link ${link}: 26.562 GB/s\n`).join("");
    const smi = fakeNvidiaSmi(
      [smiLog(smiH100(1), smiH100(0, { processes: { process_info: process } }))],
      `GPU 0: NVIDIA H100 80GB HBM3 (UUID: ${uuidOf(0)})\n${links}`,
    );
    const result = await verify(driver.args, smi.flags);
    expect(result).toMatchObject({ code: 0, version: 1, verdict: "agree", differing: [], oneSided: [], attempts: 1 });
    expect(result.agreeing).toEqual(
      expect.arrayContaining([
        "gpu0 processes.1001.memoryBytes",
        "gpu0 nvlink.linksUp",
        "gpu1 powerWatts",
        "gpu1 uuid",
      ]),
    );
    expect(result.stdout).not.toMatch(/planted|\b3141592\b|5e1a7ed0|1650000000000/);
  });

  it("waits for a driver that starts slowly", async () => {
    const driver = simulateNvml(["h100"], { initMs: 11_000 });
    const result = await verify(driver.args, fakeNvidiaSmi([smiLog(smiH100(0))]).flags);
    expect(result).toMatchObject({ code: 0, verdict: "agree" });
  });

  it("calls it unknown, and no difference, when only the tool can reach the driver", async () => {
    const driver = simulateNvml(["h100"], { initError: VERSION_MISMATCH });
    const result = await verify(driver.args, fakeNvidiaSmi([smiLog(smiH100(0))]).flags);
    expect(result).toMatchObject({
      code: 3,
      differing: [],
      problems: [expect.stringMatching(/^NVIDIA was not compared/)],
    });
  });

  it("prints each difference and the time of each call, and exits 1", async () => {
    const slow = { delayMs: 30, faultIn: "nvmlDeviceGetUtilizationRates" };
    const driver = simulateNvml([{ ...MODELS.h100, ...slow, powerLimitWatts: 650 }]);
    const smi = fakeNvidiaSmi([smiLog(smiH100(0, { fan_speed: "30 %" }), smiH100(1))]);
    const { code, stdout } = await run([...COMMAND, ...driver.args, ...smi.flags]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^! powerLimitWatts +DIFFER +650\.00 W +700\.00 W +same$/m);
    expect(stdout).toContain("gpu0, only in nvidia-smi: fanRatio");
    expect(stdout).toContain("00000000:19:00.0, differs: listed");
    expect(Number(/nvmlDeviceGetUtilizationRates +\d+ +([\d.]+)/.exec(stdout)?.[1])).toBeGreaterThanOrEqual(29);
  });

  it("looks again at a moving reading before it calls it different", async () => {
    const earlier = smiLog(smiH100(0, { utilization: { gpu_util: "90 %" } }));
    const result = await verify(
      simulateNvml(["h100"]).args,
      fakeNvidiaSmi([earlier, earlier, smiLog(smiH100())]).flags,
    );
    expect(result).toMatchObject({ code: 0, attempts: 2 });
  });

  it.each([
    ["the tool is missing", undefined, "was not found"],
    ["the report is cut short", smiLog(smiH100()).slice(0, 400), "no whole XML report"],
    ["only names could be compared", smiLog({ uuid: uuidOf(0) }), "gpu0 was not compared"],
  ])("is no pass when %s", async (_, report, problem) => {
    const result = await verify(simulateNvml(["h100"]).args, report ? fakeNvidiaSmi([report]).flags : []);
    expect(result).toMatchObject({ code: 3, verdict: "unknown", problems: [expect.stringContaining(problem)] });
  });

  it("is no pass without an accelerator, and refuses the demo", async () => {
    expect(await verify()).toMatchObject({ code: 3, verdict: "unknown", devices: [] });
    expect(await run([...COMMAND, "--demo"])).toMatchObject({ code: 2 });
  });
});

describe.concurrent("doctor --verify on NPUs", () => {
  it("holds the JSON of rbln-smi against its table, with a card's power on one die", async () => {
    const result = await verify(fakeRebellions(aMaxCard(0, 45.2)).flags);
    expect(result).toMatchObject({ code: 0, differing: [], oneSided: [] });
    expect(result.agreeing.filter((name) => name.endsWith("powerWatts"))).toEqual(["rbln0 powerWatts"]);
    expect(result.calls).toMatchObject([{ call: "rbln-smi --json", count: 1 }]);
  });

  it("finds a power that is a thousand times too low", async () => {
    const answers = { "--json": rebellionsJson([aDie(0, { watts: 0.05 })]), "": rebellionsTable([aDie(0)]) };
    const result = await verify(["--rbln-command", fakeTool("rbln-smi", answers).path]);
    expect(result).toMatchObject({ code: 1, differing: ["rbln0 powerWatts"], attempts: 3 });
  });

  it("holds the JSON of furiosa-smi against its tables", async () => {
    const tables = furiosaAnswers([aCard(0), aCard(1, { serial: "RNG000000000042" })], "2024.1");
    const tool = fakeTool("furiosa-smi", { ...tables, ...furiosaAnswers([aCard(0), aCard(1)], "2026.1") });
    const result = await verify(["--furiosa-command", tool.path]);
    expect(result).toMatchObject({ code: 1, differing: ["npu1 serial"] });
    expect(result.agreeing).toEqual(expect.arrayContaining(["npu0 cores.7", "npu0 utilization", "npu1 powerWatts"]));
  });
});

describe.concurrent.skipIf(lacksSamples)("doctor --verify on real output of nvidia-smi", () => {
  function verifySample(name: string, change: SimulatedGpu = {}) {
    const xml = readFileSync(join(SAMPLES, `health/nvidia-smi-${name}.xml`), "utf8");
    const driver = simulateCapture(xml, change);
    return verify(driver.args, fakeNvidiaSmi([xml]).flags);
  }

  it.each([
    ["a100-vm", 1],
    ["l40s", 1],
    ["gb200", 4],
  ])("agrees on %s", async (name, gpus) => {
    const result = await verifySample(name);
    expect(result).toMatchObject({ code: 0, differing: [], oneSided: [] });
    expect(result.agreeing.length).toBeGreaterThanOrEqual(50 * gpus);
  });

  it.each([
    ["a100-vm", { usedMiB: 518 }, "gpu0 memoryUsedBytes"],
    ["l40s", { pcieWidth: 16 }, "gpu0 pcie.width"],
    ["gb200", { lifetimeEcc: { corrected: 0, uncorrected: 1 } }, "gpu3 lifetimeEccErrors.uncorrected"],
  ])("finds a planted difference on %s", async (name, change, reading) => {
    expect(await verifySample(name, change)).toMatchObject({ code: 1, differing: [reading] });
  });
});
