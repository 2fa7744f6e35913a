import { hostname } from "node:os";
import type { Agent } from "../../../agent/core/feed.ts";
import { silentLog } from "../../../agent/core/log.ts";
import { withGlance } from "../../../agent/findings/index.ts";
import type { Settings } from "../../../agent/settings/setting.ts";
import { prepareSampling } from "../../sampling.ts";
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
