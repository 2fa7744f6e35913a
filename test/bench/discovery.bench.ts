// Discovery passes over a real /proc with 5,000 processes, in namespaces of its own.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { noFacts } from "../../agent/model/source.ts";
import { Discovery } from "../../agent/sources/inference/discovery/source.ts";
import { VENDORS } from "../../agent/vendors/index.ts";
import { startEngine } from "../simulators/engine/index.ts";
import { inNamespace } from "../support/namespace.ts";
import { ROOT, scratch, start } from "../support/processes.ts";
import { table, verdicts } from "./harness.ts";

const [PROCESSES, PODS, STEADY_PASSES] = [5000, 50, 20];

export async function passes() {
  // The oldest processes hold the listeners, which is the worst case for a search from the newest.
  for (let port = 8000; port < 8008; port++) await startEngine({ port });
  const crowd = join(scratch(), "crowd");
  execFileSync("cc", ["-O1", "-w", "-o", crowd, join(ROOT, "test/simulators/engine/crowd.c")]);
  await once(start(crowd, [`${PROCESSES}`, `${PODS}`]).child.stdout!, "data");

  const discovery = new Discovery("/proc", { all: false, ports: [] }, VENDORS);
  const measure = async (name: string, count: number) => {
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await sleep(5);
    const [before, began] = [process.cpuUsage(), performance.now()];
    for (let pass = 0; pass < count; pass++) await discovery.sample(noFacts());
    const [{ user, system }, wall] = [process.cpuUsage(before), performance.now() - began];
    await sleep(5);
    delay.disable();
    const found = discovery.survey.entries.filter(({ listener }) => listener.owner?.engine).length;
    return [name, found, wall / count, (user + system) / 1000 / count, delay.max / 1e6];
  };
  const rows = [await measure("first", 1), await measure("steady", STEADY_PASSES)];
  await startEngine({ port: 8008 });
  return [...rows, await measure("after a new engine", 1)];
}

export async function run() {
  const rows = await inNamespace(new URL(import.meta.url), "passes");
  console.log(
    `${PROCESSES} processes with 19 descriptors each, and ${PODS} more network namespaces. A pass runs every 10 s.\n`,
  );
  console.log(table([["Pass", "Engines", "Wall ms", "CPU ms", "Longest block ms"], ...rows]));
  console.log(verdicts([["Longest event-loop block, ms", Math.max(...rows.map((row) => row[4])), 20]]));
}
