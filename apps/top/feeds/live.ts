import { hostname } from "node:os";
import type { Agent } from "../../../agent/model/agent.ts";
import { withGlance } from "../../../agent/pipeline/findings/index.ts";
import { prepareSampling } from "../../../agent/sampling.ts";
import { silentLog } from "../../../common/log.ts";
import type { Settings } from "../../../common/settings/setting.ts";
import { Node } from "../data/node.ts";
import type { Feed } from "./feed.ts";
import type { LocalProcesses } from "./local-processes.ts";

/** This machine. Nothing is logged: the Health tab says what the log would. */
export function liveFeed(setting: Settings, windowMs: number, processes: LocalProcesses | undefined): Feed {
  const node = new Node(hostname(), windowMs);
  let running: Promise<Agent> | undefined;

  async function begin(changed: () => void): Promise<Agent> {
    const agent = await prepareSampling(setting, silentLog);
    agent.subscribe((snapshot) => {
      processes?.remember(snapshot, agent.facts().processes);
      node.add(snapshot);
      changed();
    });
    agent.start();
    return agent;
  }

  return {
    nodes: [node],
    processes,
    async start(changed) {
      running = begin(changed);
      await running;
    },
    async settle() {
      running = begin(() => {});
      const snapshot = await (await running).warmedUp();
      // A finding must last a while before it is reported. One frame cannot wait, so it shows what holds right now.
      if (node.snapshot) node.snapshot = withGlance(snapshot);
    },
    stop: async () => (await running?.catch(() => undefined))?.stop(),
  };
}
