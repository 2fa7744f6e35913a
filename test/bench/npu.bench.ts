import { setTimeout as sleep } from "node:timers/promises";
import { aCard, fakeFuriosa } from "../simulators/npu/furiosa.ts";
import { aDie, fakeRebellions } from "../simulators/npu/rebellions.ts";
import { serve } from "../support/command.ts";
import { statOf } from "../support/processes.ts";

const SECONDS = 20;
const EIGHT = [0, 1, 2, 3, 4, 5, 6, 7];

/** The agent's own user and system time. What a real tool uses comes on top, and a fake one says nothing of that. */
function cpuSeconds(pid: number) {
  const stat = statOf(pid)!;
  return (Number(stat[11]) + Number(stat[12])) / 100;
}

export async function run(): Promise<void> {
  const nodes = {
    "no tool": undefined,
    "8 Rebellions": fakeRebellions(EIGHT.map((index) => aDie(index))),
    "8 FuriosaAI": fakeFuriosa(EIGHT.map((index) => aCard(index))),
  };
  const lines = await Promise.all(
    Object.entries(nodes).map(async ([name, tool]) => {
      const agent = await serve(tool?.flags);
      await sleep(10_000);
      const [cpu, runs] = [cpuSeconds(agent.pid), tool?.calls().length ?? 0];
      await sleep(SECONDS * 1000);
      const percent = (100 * (cpuSeconds(agent.pid) - cpu)) / SECONDS;
      const rate = ((tool?.calls().length ?? 0) - runs) / SECONDS;
      await agent.stop();
      return `${name}: the agent uses ${percent.toFixed(2)}% of a core, and runs the tool ${rate.toFixed(1)} times a second`;
    }),
  );
  console.log(lines.join("\n"));
}
