// The read plan, driven round by round in this process, against the simulator's own count of calls.
import { expect, it, onTestFinished, vi } from "vitest";
import { openSession, type Session } from "../../../../../agent/vendors/nvidia/nvml/reader/session.ts";
import { timeNvmlCalls } from "../../../../../dist/agent/vendors/nvidia/nvml/timing.js";
import { busyGpu } from "../../../../bench/load.ts";
import { MODELS, simulateNvml } from "../../../../simulators/nvml/index.ts";

/** Each round is a second later by the reader's clock. GPM in the simulator goes by the real one, so rounds wait. */
async function reading(gpus, options = {}) {
  const simulator = simulateNvml(gpus);
  const request = {
    libraries: [simulator.library],
    initPatienceMs: 0,
    intervalMs: 1000,
    periodMs: 1000,
    events: true,
    ...options,
  };
  const uptime = process.uptime;
  let skippedSeconds = 0;
  const clock = vi.spyOn(process, "uptime").mockImplementation(() => uptime() + skippedSeconds);
  const sent: any[] = [];
  const session = openSession(request, { announce() {}, notify: (notice) => sent.push(notice) }) as Session;
  onTestFinished(() => {
    session.close();
    clock.mockRestore();
  });
  await session.read(request);
  async function round() {
    await new Promise((resolve) => setTimeout(resolve, 110));
    skippedSeconds += 0.89;
    const before = simulator.usage().calls;
    await session.read(request);
    return simulator.usage().calls - before;
  }
  return { simulator, round, sent };
}

it("makes at most 100 calls a second on 8 busy H100s, spread evenly, and asks nothing twice that cannot change", async () => {
  const { simulator, round } = await reading(Array(8).fill(busyGpu([4242])), { probe: true });
  const first = simulator.usage().byFunction;
  const calls: number[] = [];
  for (let second = 0; second < 20; second++) calls.push(await round());
  expect(calls.reduce((sum, count) => sum + count) / calls.length).toBeLessThanOrEqual(100);
  expect(Math.max(...calls)).toBeLessThanOrEqual(110);

  const last = simulator.usage().byFunction;
  const unchanging = ["UUID", "MaxClockInfo", "MaxPcieLinkWidth", "C2cModeInfoV"];
  const unsupported = ["FanSpeed", "TemperatureThreshold"];
  for (const name of [...unchanging, ...unsupported])
    expect(last[`nvmlDeviceGet${name}`]).toEqual(first[`nvmlDeviceGet${name}`]);
  const givenByGpm = ["DecoderUtilization", "PcieThroughput"];
  const batched = ["NvLinkState", "TotalEccErrors", "TotalEnergyConsumption"];
  const notAskedFor = ["BAR1MemoryInfo", "Brand"];
  for (const name of [...givenByGpm, ...batched, ...notAskedFor])
    expect(last).not.toHaveProperty(`nvmlDeviceGet${name}`);
});

it("reads a GPU's memory errors in the round after an event, and sends only what has changed", async () => {
  const { simulator, round, sent } = await reading(["t4"]);
  for (const corrected of [1, 2, 3]) {
    simulator.set(0, { retiredPages: { corrected, uncorrected: 0, pending: true } });
    simulator.raiseXid(0, 63);
    await round();
    expect(sent.at(-1).readings[0].changes.retiredPages.corrected).toBe(corrected);
    expect(sent.at(-1).readings[0].changes).not.toHaveProperty("memoryTotalBytes");
  }
});

it("sends each reading of a slow driver before it reads the next GPU", async () => {
  const slow = { ...MODELS.t4, delayMs: 160, faultIn: "nvmlDeviceGetUtilizationRates" };
  const { sent } = await reading([slow, slow]);
  const messages = sent.filter(({ kind }) => kind === "readings");
  expect(messages.map(({ readings }) => readings.map(({ index }) => index))).toEqual([[0], [1]]);
});

it("times each function", async () => {
  const { library } = simulateNvml([MODELS.t4], { latencyMs: { nvmlDeviceGetUtilizationRates: 30 } });
  const timings = await timeNvmlCalls([library], "/nonexistent", 2);
  const utilization = timings.find(({ name }) => name === "nvmlDeviceGetUtilizationRates");
  expect(utilization.calls).toBe(2);
  expect(utilization.totalMs).toBeGreaterThanOrEqual(60);
});
