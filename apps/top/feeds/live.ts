import { hostname } from "node:os";
import type { Agent } from "../../../agent/model/agent.ts";
import { withGlance } from "../../../agent/pipeline/findings/index.ts";
import { prepareSampling } from "../../../agent/sampling.ts";
import { silentLog } from "../../../common/log.ts";
import type { Settings } from "../../../common/settings/setting.ts";
import { Node } from "../data/node.ts";
import type { Feed } from "./feed.ts";

/** This machine. Nothing is logged: the Health tab says what the log would. */
export function liveFeed(setting: Settings, windowMs: number): Feed {
  const node = new Node(hostname(), windowMs);
  let running: Promise<Agent> | undefined;

  async function begin(changed: () => void): Promise<Agent> {
    const agent = await prepareSampling(setting, silentLog);
    agent.subscribe((snapshot) => {
      node.add(snapshot);
      changed();
    });
    agent.start();
    return agent;
  }

  return {
    nodes: [node],
    async start(changed) {
      running = begin(changed);
      await running;
    },
    async settle() {
      running = begin(() => {});
      const snapshot = await (await running).warmedUp();
      // No finding has had the time to hold.
      if (node.snapshot) node.snapshot = withGlance(snapshot);
    },
    stop: async () => (await running?.catch(() => undefined))?.stop(),
  };
}
