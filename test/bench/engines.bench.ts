// What the agent costs on a serving node: 8 GPUs, each with an engine whose scrape is the size of vLLM's.
import { startEngine } from "../simulators/engine/index.ts";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { inNamespace } from "../support/namespace.ts";
import { accelens, measure, STAGE_SECONDS, table, verdicts } from "./harness.ts";
import { busyGpu } from "./load.ts";

const ENGINES = 8;

export async function cost() {
  const gpus = [];
  for (let index = 0; index < ENGINES; index++) {
    const engine = await startEngine({ port: 7000 + index, workers: 1 });
    gpus.push(busyGpu(engine.workers));
  }
  const agent = await accelens(/accel_engine_energy_joules_total\{.*:7007"/, simulateNvml(gpus).args);
  await measure([agent], 1000); // Warm-up.
  const [every15] = await measure([agent], 15_000);
  const [everySecond] = await measure([agent], 1000);
  const engines = (await agent.text()).match(/^accel_engine_generated_tokens_total/gm)?.length;
  if (engines !== ENGINES) throw new Error(`${engines} engines are read, and not ${ENGINES}`);
  return [
    table([
      ["Time between scrapes", "CPU %", "PSS MB"],
      ["15 s", every15.cpuPercent, Math.round(every15.pss)],
      ["1 s", everySecond.cpuPercent, Math.round(everySecond.pss)],
    ]),
    verdicts([
      ["CPU %, a scrape in 15 s", every15.cpuPercent, 1.5],
      ["CPU %, a scrape a second", everySecond.cpuPercent, 1.5],
      ["PSS MB", Math.max(every15.pss, everySecond.pss), 110],
    ]),
  ].join("\n");
}

export async function run() {
  const minutes = Math.ceil((3 * STAGE_SECONDS) / 60);
  console.log(`8 H100s and ${ENGINES} discovered engines, with every default; about ${minutes} minutes.`);
  console.log(await inNamespace(new URL(import.meta.url), "cost"));
}
