// What accelens and the Python baseline ask of the driver, by the simulator's own count.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type NvmlSimulator, simulateNvml } from "../simulators/nvml/index.ts";
import { ROOT, start } from "../support/processes.ts";
import { tool } from "../support/tools.ts";
import { accelens, contestant } from "./harness.ts";
import { busyGpu } from "./load.ts";

export const ACCELENS_IS_READY = /accel_lane_active_ratio\{.*"gpu7".*"tensor"/;

export function eightBusyGpus() {
  return Array.from({ length: 8 }, () => busyGpu([start("sleep", ["infinity"]).pid]));
}

export function pythonBaseline({ folder }: NvmlSimulator) {
  const program = join(ROOT, "test/bench/peers/baseline.py");
  return contestant("Python baseline", /gpu_process_sm_percent\{index="7"/, (port) =>
    start(tool("python/bin/python"), [program, `${port}`, "1"], { env: { ...process.env, LD_LIBRARY_PATH: folder } }),
  );
}

/**
 * Calls and milliseconds inside the driver for each second, when every call takes 1 ms. The baseline sleeps for a
 * second after each round, however long that took, so it is given per round: both then deliver one sample a second.
 */
export async function driverLoad(seconds: number) {
  const gpus = eightBusyGpus();
  const drivers = [0, 1].map(() => simulateNvml(gpus, { latencyMs: { default: 1 } }));
  const exporters = [await accelens(ACCELENS_IS_READY, drivers[0].args), await pythonBaseline(drivers[1])];
  await sleep(2000);
  const before = drivers.map((driver) => driver.usage());
  await sleep(seconds * 1000);
  const [ours, baseline] = drivers.map((driver, which) => {
    const after = driver.usage();
    const samplesOf = ({ byFunction }: typeof after) => byFunction.nvmlDeviceGetUtilizationRates.calls / gpus.length;
    const samples = samplesOf(after) - samplesOf(before[which]);
    return {
      calls: (after.calls - before[which].calls) / samples,
      ms: (1000 * (after.seconds - before[which].seconds)) / samples,
      samplesPerSecond: samples / seconds,
    };
  });
  await Promise.all(exporters.map((exporter) => exporter.stop()));
  return { ours, baseline };
}
