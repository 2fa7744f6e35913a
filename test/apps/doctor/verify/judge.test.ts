import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { figure, UNITS } from "../../../../agent/access/tools/printed.ts";
import { readFuriosaSmi } from "../../../../agent/vendors/furiosa/reference.ts";
import { readNvidiaSmi } from "../../../../agent/vendors/nvidia/reference.ts";
import { readRblnSmi } from "../../../../agent/vendors/rebellions/reference.ts";
import { compareDevices } from "../../../../apps/doctor/verify/devices.ts";
import { judge } from "../../../../apps/doctor/verify/judge.ts";
import { lacksSamples, SAMPLES } from "../../../support/tools.ts";
import { smiH100, smiLog } from "./nvidia-smi.ts";

const MIB = 2 ** 20;
const GIB = 2 ** 30;
const ALL_UNITS = Object.assign({}, ...Object.values(UNITS), UNITS.count);

describe("one reading", () => {
  it.each([
    ["powerWatts", 400, "100 W", "600 W", "agree"],
    ["powerWatts", 629, "600 W", "600 W", "agree"],
    ["powerWatts", 631, "600 W", "600 W", "differ"],
    ["powerWatts", 700, "300 W", "600 W", "not_comparable"],
    ["powerWatts", undefined, "600 W", "600 W", "differ"],
    ["powerWatts", 70, "N/A", "N/A", "not_comparable"],
    ["powerWatts", 70, "N/A", "600 W", "not_comparable"],
    ["temperatureCelsius.core", 43, "41 C", "41 C", "agree"],
    ["temperatureCelsius.core", 44, "41 C", "41 C", "differ"],
    ["utilization", 0.55, "50 %", "50 %", "agree"],
    ["utilization", 0.005, "50 %", "50 %", "differ"],
    ["memoryTotalBytes", 81558.2 * MIB, "81559 MiB", "81559 MiB", "agree"],
    ["memoryTotalBytes", 81558 * MIB, "81559 MiB", "81559 MiB", "differ"],
    ["memoryTotalBytes", 16_877_879_296, "15.7GiB", "15.7GiB", "agree"],
    ["memoryTotalBytes", 15.7e9, "15.7GiB", "15.7GiB", "differ"],
    ["memoryUsedBytes", 70_479 * MIB, "70000 MiB", "70000 MiB", "differ"],
    ["counters.pcieReplays", 6, "5", "7", "agree"],
    ["counters.pcieReplays", 8, "5", "7", "differ"],
    ["fanRatio", undefined, "30 %", "30 %", "not_comparable"],
    ["fanRatio", undefined, "N/A", "N/A", undefined],
  ])("%s of %s between %s and %s: %s", (reading, ours, before, after, result) => {
    expect(judge(reading, ours, figure(before, ALL_UNITS), figure(after, ALL_UNITS))?.result).toBe(result);
  });

  it("says which side alone has a value", () => {
    expect(judge("fanRatio", 0, { text: "N/A" }, { text: "N/A" })?.onlyIn).toBe("accelens");
    expect(judge("fanRatio", undefined, figure("3 %", ALL_UNITS), undefined)?.onlyIn).toBe("tool");
  });
});

describe("nvidia-smi", () => {
  const read = async (changes: object) => (await readNvidiaSmi(async () => smiLog(smiH100(0, changes))))[0];

  it("is read in the form of driver 470", async () => {
    const gpu = await read({
      gpu_power_readings: undefined,
      clocks_event_reasons: undefined,
      power_readings: { power_draw: "26.50 W", enforced_power_limit: "70.00 W" },
      clocks_throttle_reasons: { clocks_throttle_reason_sw_power_cap: "Active" },
      ecc_errors: { volatile: { single_bit: { device_memory: 3, total: 4 }, double_bit: { total: "N/A" } } },
    });
    expect(gpu).toMatchObject({
      powerWatts: { value: 26.5 },
      powerLimitWatts: { value: 70 },
      "throttled.power_cap": { value: true },
      "counters.eccErrors.corrected": { value: 4 },
    });
    expect(gpu["counters.eccErrors.uncorrected"]).toEqual({ text: "N/A" });
  });

  it("gives ECC totals over all places, and counts a GPU instance's memory once", async () => {
    const instance = (sms: number) => ({
      gpu_instance_id: 2,
      device_attributes: { shared: { multiprocessor_count: sms } },
      fb_memory_usage: { total: "71424 MiB", used: "26 MiB" },
    });
    const gpu = await read({
      ecc_errors: { aggregate: { sram_uncorrectable_parity: 1, sram_uncorrectable_secded: 2, dram_uncorrectable: 4 } },
      mig_mode: { current_mig: "Enabled" },
      mig_devices: { mig_device: [instance(16), instance(32)] },
    });
    expect(gpu).toMatchObject({
      "lifetimeEccErrors.uncorrected": { value: 7 },
      "partitions.count": { value: 1 },
      "partitions.2.smCount": { value: 48 },
      "partitions.2.memoryUsedBytes": { value: 26 * MIB },
    });
  });

  it("contradicts a GPU that we call down only when it can read that GPU", async () => {
    const down: any = { vendor: "nvidia", device: "gpu0", pciBusId: "0000:18:00.0", up: false };
    const resultWith = (gpu) => compareDevices([down], { vendor: "nvidia", tool: "", before: [gpu], after: [gpu] });
    expect(resultWith(await read({}))).toMatchObject([{ readings: [{ reading: "up", result: "differ" }] }]);
    const lost = await read({ temperature: { gpu_temp: "GPU is lost" } });
    expect(resultWith(lost)).toMatchObject([{ readings: [{ reading: "up", result: "not_comparable" }] }]);
  });

  it("gives finite numbers or none, whatever a tag holds", async () => {
    const word = fc.oneof(fc.stringMatching(/^[\w .%/-]{0,12}$/), fc.constantFrom("1 constructor", "toString"));
    const property = fc.asyncProperty(word, async (text) => {
      const gpu = await read({ fan_speed: text, gpu_recovery_action: text, performance_state: text });
      for (const { value } of Object.values(gpu).filter(Boolean)) {
        expect(Number.isFinite(value) || ["string", "boolean", "undefined"].includes(typeof value)).toBe(true);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe.skipIf(lacksSamples)("the NPU vendors' real tables", () => {
  const sample = (name: string) => readFileSync(join(SAMPLES, name), "utf8");

  it("are read for Rebellions", async () => {
    const [busy] = await readRblnSmi(async () => sample("rbln/ca12-docs-table.excerpt.txt"));
    expect(busy).toMatchObject({ powerWatts: { value: 43.9 }, memoryUsedBytes: { value: 2.4e9 } });
    const dies = await readRblnSmi(async () => sample("rbln/ca25-kmd3.2.2-table.excerpt.txt"));
    expect(dies.map((die) => die.powerWatts?.value)).toEqual([45.2, undefined, undefined, undefined, 45.6]);
  });

  it("are read for FuriosaAI", async () => {
    const cards = await readFuriosaSmi(async ([command]) =>
      sample(`furiosa/docs-2026.1-${command === "info" ? "info-full" : "status"}.txt`),
    );
    expect(cards[3]).toMatchObject({
      "temperatureCelsius.core": { value: 46.57 },
      "clockHertz.core": { value: 2e9 },
      memoryTotalBytes: { value: 47.5 * GIB },
      utilization: { value: 0 },
      up: { value: true },
    });
    const [warboy] = await readFuriosaSmi(async () => sample("furiosa/furiosactl-info-full.txt"));
    expect(warboy).toMatchObject({ device: { value: "npu1" }, powerWatts: { value: 0.99 } });
  });
});
