import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { silentLog } from "../../../common/log.ts";
import { settingsFrom } from "../../../common/settings/setting.ts";
import type { Remote } from "../../../toolkit/clients/agent/index.ts";
import { DEVICES_PER_NODE } from "./plan/fleet.ts";
import type { DemoNode } from "./plan/layout.ts";

/** The agent of a demo node. It is the node of `top --demo` with this one's name and vendor, so its jobs are its own. */
export function demoAgent(node: DemoNode): Remote {
  const flags = {
    demo: String(DEVICES_PER_NODE),
    "demo-vendors": node.hardware.vendor,
    "demo-sick": String(node.isSick),
  };
  const sampler = import("../../../agent/sampling.ts").then(({ startSampling }) =>
    startSampling(settingsFrom(flags), silentLog),
  );
  return {
    name: node.name,
    async snapshot(): Promise<Snapshot> {
      const running = await sampler;
      await running.warmedUp();
      const snapshot = running.snapshot();
      return { ...snapshot, host: { ...snapshot.host, hostname: node.name } };
    },
    history: async () => [],
    close: () => void sampler.then((running) => running.stop()),
  };
}
