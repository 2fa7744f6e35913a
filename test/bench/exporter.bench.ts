// accelens beside other exporters, on the same simulated 8-GPU node over the same stretch of time.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { REALISTIC, simulateNvml } from "../simulators/nvml/index.ts";
import { pssMegabytes } from "../support/cost.ts";
import { inNamespace } from "../support/namespace.ts";
import { ROOT, scratch, start } from "../support/processes.ts";
import { findTool, tool } from "../support/tools.ts";
import { ACCELENS_IS_READY, driverLoad, eightBusyGpus, pythonBaseline } from "./driver-load.ts";
import { accelens, contestant, measure, privateNode, STAGE_SECONDS, table, verdicts } from "./harness.ts";

const PEERS = join(ROOT, "test/bench/peers");
/** Often enough for a 99th percentile to mean something. */
const LATENCY_PERIOD_MS = 100;

async function twoBareNodes() {
  const idle = "setInterval(() => {}, 1e6)";
  const parent = start(privateNode(), [
    "-e",
    `child_process.spawn(process.execPath, ["-e", "process.stdin.resume()"]); ${idle}`,
  ]);
  await sleep(2000);
  const pss = pssMegabytes(parent.pid);
  await parent.stop();
  return pss;
}

export async function compare() {
  const load = await driverLoad(STAGE_SECONDS / 2);
  const gpus = eightBusyGpus();
  // Two libraries with one scenario, so that a GPU can hang under accelens alone, and neither waits for the other's lock.
  const ours = simulateNvml(gpus, REALISTIC);
  const theirs = simulateNvml(gpus, REALISTIC);
  const env = { ...process.env, LD_LIBRARY_PATH: theirs.folder };
  const floor = await twoBareNodes();

  const agent = await accelens(ACCELENS_IS_READY, ours.args);
  const baseline = await pythonBaseline(theirs);
  const bytes = join(scratch(), "metrics.gz");
  writeFileSync(bytes, (await agent.scrape()).body);
  const bareNode = privateNode();
  const bare = await contestant("bare fastify", "accel_", (port) =>
    start(bareNode, [join(PEERS, "bare-fastify.mjs"), `${port}`, bytes]),
  );
  const nodeExporter = await contestant("node_exporter", "node_cpu_seconds_total", (port) =>
    start(tool("prometheus-node-exporter"), [`--web.listen-address=127.0.0.1:${port}`]),
  );
  const all = [agent, baseline, bare, nodeExporter];
  const nvitop = findTool("nvitop-exporter");
  if (nvitop) {
    const flags = ["--bind-address", "127.0.0.1", "--interval", "1", "--port"];
    all.push(await contestant("nvitop-exporter", 'index="7"', (port) => start(nvitop, [...flags, `${port}`], { env })));
  }

  await measure(all, 1000); // Warm-up.
  const everySecond = await measure(all, 1000);
  const every15 = await measure(all, 15_000);
  const series = await Promise.all(all.map((one) => one.series()));
  const often = await measure(all, LATENCY_PERIOD_MS, STAGE_SECONDS / 2);
  ours.set(3, { fault: "hang" });
  const hung = await measure([agent, bare], LATENCY_PERIOD_MS / 2, STAGE_SECONDS / 2);
  if (!/accel_device_up\{.*"gpu3".* 0/.test(await agent.text())) throw new Error("the hung GPU was not noticed");

  const rows = all.map(({ name, firstScrapeMs }, index) => [
    name,
    series[index],
    everySecond[index].cpuPercent,
    every15[index].cpuPercent,
    Math.round(everySecond[index].pss),
    everySecond[index].p50,
    often[index].p50,
    often[index].p99,
    Math.round(firstScrapeMs),
  ]);
  return [
    table([
      [
        "",
        "Series",
        "CPU %, 1 s",
        "CPU %, 15 s",
        "PSS MB",
        "p50 ms, 1 s",
        "p50 ms, 0.1 s",
        "p99 ms, 0.1 s",
        "First scrape ms",
      ],
      ...rows,
      ...(nvitop ? [] : [["nvitop-exporter", "not run"]]),
      ["two bare Node processes", "", "", "", Math.round(floor)],
    ]),
    table([
      ["At 1 ms a call", "Driver calls a sample", "ms in the driver a sample", "Samples a second"],
      ["accelens", load.ours.calls, load.ours.ms, load.ours.samplesPerSecond],
      ["Python baseline", load.baseline.calls, load.baseline.ms, load.baseline.samplesPerSecond],
    ]),
    verdicts([
      ["Driver calls a second", load.ours.calls * load.ours.samplesPerSecond, 100],
      ["Time in the driver / baseline's", load.ours.ms / load.baseline.ms, 1],
      ["CPU %, a scrape a second", everySecond[0].cpuPercent, 1],
      ["CPU / baseline's, a scrape a second", everySecond[0].cpuPercent / everySecond[1].cpuPercent, 1],
      ["CPU / baseline's, a scrape in 15 s", every15[0].cpuPercent / every15[1].cpuPercent, 1.5],
      ["baseline's series / ours", series[1] / series[0], 1],
      ["p50 / baseline's", often[0].p50 / often[1].p50, 0.1],
      ["p99 / bare fastify's", often[0].p99 / often[2].p99, 2],
      ["p99 / bare fastify's, a GPU hangs", hung[0].p99 / hung[1].p99, 2],
      ["PSS MB", Math.max(everySecond[0].pss, every15[0].pss), 90],
    ]),
  ].join("\n");
}

export async function run() {
  console.log(
    `8 H100s sampled each second; about ${Math.ceil((4.5 * STAGE_SECONDS) / 60)} minutes. Columns name the time between scrapes.`,
  );
  console.log(await inNamespace(new URL(import.meta.url), "compare"));
}
