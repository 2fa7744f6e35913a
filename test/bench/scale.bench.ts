// A node with engines, and one ten times its size: cost must grow no faster than the series do.
import { startEngine } from "../simulators/engine/index.ts";
import { serveEngine } from "../simulators/engine/server.mjs";
import { MODELS, migDevice, simulateNvml } from "../simulators/nvml/index.ts";
import { inNamespace } from "../support/namespace.ts";
import { start } from "../support/processes.ts";
import { accelens, measure, STAGE_SECONDS, table, verdicts } from "./harness.ts";
import { busyGpu } from "./load.ts";

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
const sleepers = (count: number) => times(count, () => start("sleep", ["infinity"]).pid);

async function manyEndpoints(count: number) {
  const engines = await Promise.all(times(count, () => serveEngine({})));
  return engines.flatMap(({ address }) => ["--endpoint", address]);
}

const NODES = {
  async "8 GPUs, 8 engines"() {
    const engines = [];
    for (let index = 0; index < 8; index++) engines.push(await startEngine({ workers: 1 }));
    return { gpus: engines.map(({ workers }) => busyGpu(workers)), args: [], engines: 8 };
  },
  "64 GPUs, 80 engines, 2,048 processes": async () => ({
    gpus: times(64, () => busyGpu(sleepers(32))),
    args: await manyEndpoints(80),
    engines: 80,
  }),
  async "56 MIG instances, 80 engines, 2,016 processes"() {
    const instance = (slot: number) =>
      migDevice(7 + slot, { processes: sleepers(36).map((pid) => ({ pid, memoryMiB: 200 })) });
    return {
      gpus: times(8, () => ({ ...MODELS.h100Mig, mig: times(7, instance) })),
      args: await manyEndpoints(80),
      engines: 80,
    };
  },
};

export async function measureNode(name: keyof typeof NODES) {
  const { gpus, args, engines } = await NODES[name]();
  const agent = await accelens("accel_kv_usage_ratio", [...simulateNvml(gpus).args, ...args]);
  await measure([agent], 1000); // Warm-up.
  const [cost] = await measure([agent], 1000);

  // Timed apart, because reading the snapshots is work of its own.
  const times = new Set<number>();
  const lastSuccess = /accel_source_last_success_timestamp_seconds\{source="nvml"\} (\S+)/;
  for (
    const end = performance.now() + (STAGE_SECONDS / 3) * 1000;
    performance.now() < end;
    await measure([agent], 250, 0.25)
  ) {
    times.add(Number(lastSuccess.exec(await agent.text())![1]));
  }
  const gaps = [...times].slice(1).map((time, index) => time - [...times][index]);

  const text = await agent.text();
  const found = [/^accel_kv_usage_ratio/gm, /^accel_device_up.* 1$/gm].map((pattern) => text.match(pattern)?.length);
  if (found[0] !== engines || found[1] !== gpus.length)
    throw new Error(`${name}: only ${found} engines and devices are reported`);
  return { ...cost, series: await agent.series(), longestGap: Math.max(...gaps) };
}

export async function run() {
  console.log(`A sample and a scrape each second; about ${Math.ceil((7 * STAGE_SECONDS) / 60)} minutes.`);
  const results = [];
  for (const name of Object.keys(NODES))
    results.push({ name, ...(await inNamespace(new URL(import.meta.url), "measureNode", name)) });
  const rows = results.map((one) => [
    one.name,
    one.series,
    one.cpuPercent,
    Math.round(one.pss),
    one.p50,
    one.longestGap,
  ]);
  console.log(table([["Node", "Series", "CPU %", "PSS MB", "p50 ms", "Longest time between samples, s"], ...rows]));
  const [small, ...large] = results;
  const growth = large.flatMap((one): [string, number, number][] => [
    [`${one.name}: CPU growth`, one.cpuPercent / small.cpuPercent, one.series / small.series],
    [`${one.name}: PSS growth`, one.pss / small.pss, one.series / small.series],
    [`${one.name}: time between samples`, one.longestGap, 1.25],
  ]);
  console.log(
    verdicts([[`${small.name}: CPU %`, small.cpuPercent, 1.5], [`${small.name}: PSS MB`, small.pss, 110], ...growth]),
  );
}
