// What other people's programs make of the simulator, and of what we serve from it.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { MODELS, type Model, migDevice, type SimulatedGpu, simulateNvml } from "../simulators/nvml/index.ts";
import { serve } from "../support/command.ts";
import { eventually, ROOT, start } from "../support/processes.ts";
import { scrapeJob, startPrometheus } from "../support/prometheus.ts";
import { lacks, tool } from "../support/tools.ts";

/** No two figures are alike, so a swapped pair shows. */
const BUSY: SimulatedGpu = {
  utilizationPercent: 97,
  memoryPercent: 41,
  usedMiB: 12_345,
  throttleMask: 0x44,
  performanceState: 2,
  encoderPercent: 11,
  decoderPercent: 12,
  encoderSessions: 3,
  encoderFps: 184,
  encoderLatencyUs: 6284,
  pcieTxMiBps: 150,
  pcieRxMiBps: 950,
  pcieReplays: 6,
  processes: [
    { pid: 4001, memoryMiB: 9000, smPercent: 60, encoderPercent: 9, decoderPercent: 8 },
    { pid: 4002, smPercent: 37, kind: "graphics" },
  ],
};
const LANES = { graphics: 99, sm: 88, occupancy: 33, tensor: 61, fp16: 4, fp32: 5, fp64: 6, int: 7, dram: 47 };

/** Every leaf by its path; `null` stands for "not supported". */
function leaves(value: unknown, path = ""): [string, unknown][] {
  if (typeof value !== "object" || value === null) return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, `${path}/${key}`));
}

describe.skipIf(lacks("python/bin/python"))("NVIDIA's nvidia-ml-py", () => {
  it("reads the same values from the simulator as we do", async () => {
    const simulator = simulateNvml([
      {
        ...MODELS.h100,
        ...BUSY,
        lanes: LANES,
        jpegPercent: 13,
        ofaPercent: 14,
        ecc: { corrected: 21, uncorrected: 22 },
        lifetimeEcc: { corrected: 23, uncorrected: 24 },
        nvlink: { ...MODELS.h100.nvlink, up: 16, txMiBps: 25, rxMiBps: 26, crcFlitErrors: 27, replayErrors: 28 },
        remappedRows: { corrected: 29, uncorrected: 30, pending: true },
      },
      { ...MODELS.t4, ...BUSY, retiredPages: { corrected: 31, uncorrected: 32, pending: false } },
      { ...MODELS.geforce, ...BUSY, fanPercent: 55 },
      { ...MODELS.h100Mig, mig: [null, migDevice(9, { lanes: LANES, processes: [{ pid: 4003, memoryMiB: 7 }] })] },
      "a100Mig",
    ]);
    // With no power, this GPU's energy stays at what it has reached, so two readers can agree on it.
    await sleep(100);
    simulator.set(2, { powerWatts: 0 });
    const agent = await serve([...simulator.args, "--no-dcgm"]);
    const peer = start(tool("python/bin/python"), [join(ROOT, "test/system/nvml-peer.py")], {
      env: { LD_LIBRARY_PATH: simulator.folder },
    });
    const { stdout, stderr } = await peer.exited;
    expect(stderr).toBe("");
    const theirs = leaves(JSON.parse(stdout)).filter(([path]) => !/^\/[^2]\/counters\/energy/.test(path));
    expect(theirs.filter(([, value]) => value !== null).length).toBeGreaterThan(250);

    await eventually(async () => {
      const ours = new Map(leaves((await agent.snapshot()).devices));
      const differing = theirs.filter(([path, value]) => {
        if (value === null) return [...ours.keys()].some((key) => `${key}/`.startsWith(`${path}/`));
        const own = ours.get(path);
        return typeof value === "number" && typeof own === "number" ? Math.abs(own - value) > 1e-6 : own !== value;
      });
      expect(differing.map(([path, value]) => ({ path, theirs: value, ours: ours.get(path) }))).toEqual([]);
    });
    await agent.stop();
  });
});

describe.skipIf(lacks("prometheus", "promtool")).concurrent("Prometheus", () => {
  it("scrapes serve and returns the simulator's tensor activity, as a gauge and as a rate", async () => {
    const simulator = simulateNvml([{ ...MODELS.h100, lanes: LANES, powerWatts: 600 }]);
    const agent = await serve(simulator.args);
    const prometheus = await startPrometheus([scrapeJob(agent.address)]);
    const value = async (expression: string) => (await prometheus.query(expression))[0]?.value;
    await eventually(async () => expect(await value('accel_lane_active_ratio{lane="tensor"}')).toBe(0.61));
    await eventually(async () => {
      expect(await value('rate(accel_lane_active_seconds_total{lane="tensor"}[5s])')).toBeCloseTo(0.61, 1);
      expect(await value("rate(accel_energy_joules_total[5s]) / 600")).toBeCloseTo(1, 1);
    });
    await Promise.all([agent.stop(), prometheus.stop()]);
  });

  it.each([false, true])("finds no fault and no duplicate series on any model (old driver: %s)", async (oldDriver) => {
    const models = (Object.keys(MODELS) as Model[]).map((model) => ({ ...MODELS[model], ...BUSY }));
    const simulator = simulateNvml([...models, { ...MODELS.h100, fault: "lost" }], { oldDriver });
    const agent = await serve([...simulator.args, "--per-process"]);
    const metrics = await eventually(async () => {
      simulator.raiseXid(0, 31);
      const scraped = await agent.metrics();
      expect(scraped.all("accel_power_watts")).toHaveLength(models.length);
      expect(scraped.all("accel_xid_errors_total")).toHaveLength(1);
      return scraped;
    });
    expect(metrics.duplicates()).toEqual([]);
    const { status, stdout, stderr } = spawnSync(tool("promtool"), ["check", "metrics"], { input: metrics.text });
    expect([status, `${stdout}${stderr}`]).toEqual([0, ""]);
    await agent.stop();
  });
});
