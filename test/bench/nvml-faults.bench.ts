// How long sick GPUs take to be listed as down, and what that costs the healthy ones, at the default interval.
import { setTimeout as sleep } from "node:timers/promises";
import { type Faults, REALISTIC, simulateNvml } from "../simulators/nvml/index.ts";
import { serve } from "../support/command.ts";
import { descendantsOf } from "../support/processes.ts";

const CASES: [name: string, gpus: number, sick: number[], fault: Faults["fault"]][] = [
  ["1 of 8 hangs", 8, [3], "hang"],
  ["1 of 8 is lost", 8, [3], "lost"],
  ["1 of 8 crashes the library", 8, [3], "segfault"],
  ["7 of 8 hang", 8, [0, 1, 2, 3, 4, 5, 6], "hang"],
  ["4 of 64 hang", 64, [1, 20, 37, 50], "hang"],
];

async function measure(gpus: number, sick: number[], fault: Faults["fault"]) {
  const simulator = simulateNvml(Array(gpus).fill("h100"), REALISTIC);
  const agent = await serve(simulator.args);
  let missed = 0;
  let processes = 0;
  const secondsUntil = async (up: boolean) => {
    const began = performance.now();
    while (performance.now() - began < 60_000) {
      const { devices } = await agent.snapshot();
      missed += devices.filter(({ index, lanes }) => !sick.includes(index) && lanes?.sm === undefined).length;
      processes = Math.max(processes, descendantsOf(agent.pid).length);
      if (sick.every((index) => devices[index]?.up === up)) break;
      await sleep(250);
    }
    return Number(((performance.now() - began) / 1000).toFixed(1));
  };
  await secondsUntil(true);
  simulator.set(sick, { fault });
  const down = await secondsUntil(false);
  simulator.set(sick, { fault: undefined });
  const back = await secondsUntil(true);
  await agent.stop();
  return {
    "down after s (target 10)": down,
    "back after s": back,
    "healthy readings missed (target 0)": missed,
    processes,
  };
}

export async function run(): Promise<void> {
  const rows: Record<string, object> = {};
  for (const [name, ...scenario] of CASES) rows[name] = await measure(...scenario);
  console.table(rows);
}
