// How soon `run` starts its command, and how close it comes to the arithmetic for a job beside another on one GPU.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { alignColumns } from "../../common/table.ts";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { environment, MAIN } from "../support/command.ts";
import { scratch, start } from "../support/processes.ts";
import { STAGE_SECONDS } from "./harness.ts";

const JOB_SECONDS = [3, 3, 3, 3, 3, STAGE_SECONDS];
/** The neighbour uses 30% of the GPU and the job 60%, so two thirds of 600 W are the job's. */
const JOB_WATTS = 400;
const PEAK_MIB = 12_288;

const percentOff = (measured: number, expected: number) => `${(100 * (measured / expected - 1)).toFixed(1)}%`;

async function measure(seconds: number) {
  const neighbour = { pid: process.pid, memoryMiB: 30_000, smPercent: 30 };
  const alone = { processes: [neighbour], powerWatts: 200, utilizationPercent: 30 };
  const driver = simulateNvml(["h100"]);
  driver.set(0, alone);
  const file = join(scratch(), "run.json");
  const args = [MAIN, "run", "--no-dcgm", ...driver.args, "--summary", file, "--", "sh", "-c", "echo $$; read line"];
  const launchedAt = performance.now();
  const job = start(process.execPath, args, { env: environment(), stdio: "pipe" });
  await once(job.child.stdout!, "data");
  const onGpuAt = performance.now();

  const hold = (memoryMiB: number) => {
    const own = { pid: Number(job.output.stdout), memoryMiB, smPercent: 60 };
    driver.set(0, { processes: [neighbour, own], powerWatts: 600, utilizationPercent: 90 });
  };
  for (const [memoryMiB, part] of [
    [4096, 0.6],
    [PEAK_MIB, 0.1],
    [4096, 0.3],
  ]) {
    hold(memoryMiB);
    await sleep(1000 * seconds * part);
  }
  driver.set(0, alone);
  const joules = (JOB_WATTS * (performance.now() - onGpuAt)) / 1000;
  job.child.stdin!.end("\n");
  await job.exited;

  const summary = JSON.parse(readFileSync(file, "utf8"));
  return [
    `${seconds} s`,
    `${Math.round(onGpuAt - launchedAt)} ms`,
    percentOff(summary.energyJoules, joules),
    percentOff(summary.peakMemoryBytes, PEAK_MIB * 2 ** 20),
    `${summary.estimatedSeconds.toFixed(2)} s`,
    String(Math.round(driver.usage().calls / seconds)),
  ];
}

export async function run(): Promise<void> {
  const rows = [
    ["Job", "Starts after", "Energy off by", "Peak memory off by", "Before the first reading", "Driver calls a second"],
  ];
  for (const seconds of JOB_SECONDS) rows.push(await measure(seconds));
  console.log(alignColumns(rows).join("\n"));
}
