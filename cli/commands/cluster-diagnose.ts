import { every, sendRequests, watch } from "../../apps/cluster/diagnose/settings.ts";
import { connectionSettings, demo, json } from "../../apps/cluster/settings/index.ts";
import type { Command } from "./command.ts";

export const clusterDiagnose: Command = {
  name: "cluster diagnose",
  summary: "say what is wrong with the serving stack: exit 1 for a critical finding, 3 when it could not look",
  settings: [json, watch, every, sendRequests, demo, ...connectionSettings],
  failureStatus: 3,
  examples: [
    ["cluster diagnose -n llm", "check one namespace, and print a command for each finding"],
    ["cluster diagnose --send-requests", "also try each model, through prefill and decode"],
    ["cluster diagnose --watch", "check every 30 s, and print what changes"],
    ["cluster diagnose --demo", "see what a cluster with faults gives"],
  ],
  async run(setting) {
    const { openFeed } = await import("../../apps/cluster/open.ts");
    const { runDiagnose } = await import("../../apps/cluster/diagnose/index.ts");
    return runDiagnose(await openFeed(setting), {
      json: setting(json),
      sendRequests: setting(sendRequests),
      everyMs: setting(watch) ? setting(every) : undefined,
    });
  },
};
