import { SAMPLING_SETTINGS } from "../../agent/sampling.ts";
import { clear, json, wait } from "../../apps/doctor/check/settings.ts";
import { remoteSettings } from "../../toolkit/clients/agent/index.ts";
import type { Command } from "./command.ts";

export const check: Command = {
  name: "check",
  summary: "say whether this node should take work: exit 0 for ok, 1 for drain, 3 for unknown",
  settings: [json, clear, wait, ...remoteSettings, ...SAMPLING_SETTINGS],
  defaults: { interval: "100ms" },
  failureStatus: 3,
  examples: [
    ["check --state-dir /var/lib/accelens", "read this machine, with the faults that are stored there"],
    ["check --from localhost", "ask the running agent"],
    ["check --clear --state-dir /var/lib/accelens", "note that the node was repaired"],
    ["check --demo 8 --demo-sick", "see what a sick node answers"],
  ],
  async run(setting) {
    const { runCheck } = await import("../../apps/doctor/check/index.ts");
    return runCheck(setting);
  },
};
