import assert from "node:assert";
import { writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { processTable } from "../../agent/sources/processes/table.ts";
import { startEngine } from "../simulators/engine/index.ts";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { serve } from "../support/command.ts";
import { eventually, start } from "../support/processes.ts";
import { scrapeJob, startPrometheus } from "../support/prometheus.ts";

/** An engine that is found with no flag, with workers on GPUs 2 and 3, beside a stranger on GPU 0. */
export async function engineOnTwoGpus(watts: number[], tokensPerSecond: number) {
  const engine = await startEngine({ workers: 2, tokensPerSecond });
  const driver = simulateNvml(["h100", "h100", "h100", "h100"]);
  const busy = (index: number, pid: number, powerWatts: number) =>
    driver.set(index, { utilizationPercent: 90, powerWatts, processes: [{ pid, memoryMiB: 1024, smPercent: 90 }] });
  busy(0, process.pid, 650);
  for (const [rank, pid] of engine.workers.entries()) busy(2 + rank, pid, watts[rank]);

  const agent = await serve([...driver.args, "--endpoint-interval", "1s"], { env: { ACCELENS_DISCOVER: undefined } });
  const prometheus = await startPrometheus([scrapeJob(agent.address)]);
  await eventually(async () => {
    const earlier = await prometheus.query("accel_engine_energy_joules_total offset 20s > 0");
    assert(earlier.length > 0, `no engine energy: ${await agent.get("/api/v1/snapshot")}`);
  }, 90_000);

  // Both counters move in steps of a second, out of phase with the scrapes. A regression averages that out, where
  // `rate` would rest on two samples. A stall of this machine spoils a window, so a later one may stand in for it.
  const slope = (family: string) => `sum(deriv(accel_engine_${family}_total[20s]))`;
  const expected = (watts[0] + watts[1]) / tokensPerSecond;
  await eventually(async () => {
    const [{ value }] = await prometheus.query(`${slope("energy_joules")} / ${slope("generated_tokens")}`);
    const own = (await agent.snapshot()).engines[0].rates.joulesPerToken!;
    for (const measured of [value, own]) {
      assert(Math.abs(measured / expected - 1) < 0.05, `${value} and ${own} J a token, not ${expected}`);
    }
  });
  return (await prometheus.query("accel_engine_device_info")).map(({ labels }) => labels.device).sort();
}

/** What the process table makes of a PID that the kernel has really given out twice. */
export async function reusedPid() {
  const lookUp = processTable("/proc");
  const seen: unknown[] = [];
  for (const [round, command] of [
    ["sleep", "60"],
    ["tail", "-f", "/dev/null"],
  ].entries()) {
    writeFileSync("/proc/sys/kernel/ns_last_pid", "4999");
    const child = start(command[0], command.slice(1));
    const { identity, reusedAt } = lookUp([child.pid], round).get(child.pid)!;
    seen.push({ pid: child.pid, name: identity?.name, reusedAt });
    // Start times are counted in ticks of 10 ms.
    await setTimeout(50);
    await child.stop();
  }
  return seen;
}

/** The driver gives PIDs of the host: one is, by chance, that of a process in here. */
export async function foreignPids() {
  const driver = simulateNvml(["h100"]);
  const processes = [process.pid, 481_516, 481_517].map((pid) => ({ pid, memoryMiB: 1024, smPercent: 30 }));
  driver.set(0, { utilizationPercent: 90, processes });
  const agent = await serve(driver.args);
  return eventually(async () => {
    const snapshot = await agent.snapshot();
    const { state } = snapshot.sources.find(({ source }) => source === "processes")!;
    if (state === "ok" || !snapshot.devices[0]?.processes?.length) throw new Error(`processes is ${state}`);
    return snapshot;
  });
}
