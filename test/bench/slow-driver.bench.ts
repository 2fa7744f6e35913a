// 16 GPUs on a driver that takes 5 ms for every call, under a load that changes. BENCH_SECONDS sets the duration.
import { setTimeout as sleep } from "node:timers/promises";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { serve } from "../support/command.ts";
import { eventually } from "../support/processes.ts";
import { table, verdicts } from "./harness.ts";
import { busyGpu } from "./load.ts";

const SECONDS = Number(process.env.BENCH_SECONDS ?? 600);
const GPUS = Array.from({ length: 16 }, (_, index) => index);
/** The load goes round these figures, in percent, and keeps each for a time that no period of the agent divides. */
const LOADS = [97, 60, 85, 70];
const LOAD_LASTS_MS = 17_300;
const wattsAt = (percent: number) => 100 + 5 * percent;

export async function run() {
  const loadOf = (percent: number) => ({ utilizationPercent: percent, powerWatts: wattsAt(percent) });
  const gpu = { ...busyGpu([process.pid]), ...loadOf(LOADS[0]) };
  const driver = simulateNvml(
    GPUS.map(() => gpu),
    { latencyMs: { default: 5 }, initMs: 2000 },
  );
  const agent = await serve(driver.args);
  const everDown = new Set<string>();
  async function devices() {
    const { devices } = await agent.snapshot();
    for (const { up, device } of devices) if (!up) everDown.add(device);
    return devices;
  }
  const totals = async () => (await devices()).map(({ counters }) => counters);

  /** Each GPU's totals just after a reading of it has come, and when that was, so that no period is cut in two. */
  async function nextTotals() {
    const old = await totals();
    const found: { at: number; busySeconds: number; joules: number }[] = [];
    while (GPUS.some((index) => !found[index])) {
      await sleep(50);
      for (const [index, { busySeconds, energyJoules }] of (await totals()).entries()) {
        if (busySeconds === undefined || busySeconds === old[index].busySeconds) continue;
        found[index] ??= { at: performance.now(), busySeconds, joules: energyJoules! };
      }
    }
    return found;
  }

  await eventually(async () => {
    if ((await devices()).length < GPUS.length) throw new Error("not every GPU has been read");
  });
  await sleep(10_000);
  const changes = [{ at: performance.now(), percent: LOADS[0] }];
  const first = await nextTotals();
  const usageBefore = driver.usage();
  const began = performance.now();
  while (performance.now() - began < SECONDS * 1000) {
    await sleep(500);
    await devices();
    if (performance.now() - changes.at(-1)!.at < LOAD_LASTS_MS) continue;
    changes.push({ at: performance.now(), percent: LOADS[changes.length % LOADS.length] });
    driver.set(GPUS, loadOf(changes.at(-1)!.percent));
  }
  const usage = driver.usage();
  const seconds = (performance.now() - began) / 1000;
  const last = await nextTotals();
  const period = (await agent.metrics()).value("accel_source_period_seconds")!;
  await agent.stop();

  function truth(index: number, rate: (percent: number) => number) {
    return changes.reduce((sum, { at, percent }, step) => {
      const until = Math.min(changes[step + 1]?.at ?? Infinity, last[index].at);
      return sum + (rate(percent) * Math.max(0, until - Math.max(at, first[index].at))) / 1000;
    }, 0);
  }
  const worstError = (total: "busySeconds" | "joules", rate: (percent: number) => number) =>
    Math.max(
      ...GPUS.map((index) => 100 * Math.abs((last[index][total] - first[index][total]) / truth(index, rate) - 1)),
    );
  console.log(
    table([
      ["Seconds", "Period s", "Calls a second", "Share of time in the driver"],
      [
        Math.round(seconds),
        period,
        (usage.calls - usageBefore.calls) / seconds,
        (usage.seconds - usageBefore.seconds) / seconds,
      ],
    ]),
  );
  console.log(
    verdicts([
      ["GPUs that were ever down", everDown.size, 0],
      ["Busy seconds, worst error %", worstError("busySeconds", (percent) => percent / 100), 2],
      ["Joules, worst error %", worstError("joules", wattsAt), 2],
    ]),
  );
}
