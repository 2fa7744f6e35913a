// Ending the agent at its worst moment.
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, isRunning } from "../support/processes.ts";
import { type Agent, orphans } from "./agent.ts";
import type { Violation } from "./checks.ts";
import type { Limits } from "./limits.ts";
import type { Rig } from "./rig.ts";

/** What is still there `exitMs` after the process `pid` was told to end. */
export async function checkNothingLeft(pid: number, exitMs: number): Promise<Violation[]> {
  const end = performance.now() + exitMs;
  for (;;) {
    const left = isRunning(pid) ? ["the agent itself"] : orphans();
    if (left.length === 0 || performance.now() > end)
      return left.map((detail) => ({ invariant: "process left", detail }));
    await sleep(100);
  }
}

/** Sends `signal` while a GPU and both vendor tools hang, and the DCGM process is stopped. */
export async function checkExit({ devices }: Rig, agent: Agent, signal: NodeJS.Signals, { exitMs }: Limits) {
  const tools = [devices.rebellions, devices.furiosa];
  const hungBefore = tools.map((tool) => tool.children().length);
  devices.setGpu(0, { fault: "hang" });
  for (const tool of tools) tool.fault("hang");
  await eventually(() => {
    if (tools.some((tool, index) => tool.children().length === hungBefore[index])) throw new Error("no tool hangs");
  });
  await sleep(1000);
  agent.signalChildren(/agent\/dcgm\//, "SIGSTOP");
  agent.child.kill(signal);
  const violations = await checkNothingLeft(agent.pid, exitMs);
  await agent.stop("SIGKILL");
  devices.setGpu(0, { fault: undefined });
  for (const tool of tools) tool.fault();
  return violations.map(({ invariant, detail }) => ({ invariant, detail: `after ${signal}: ${detail}` }));
}
