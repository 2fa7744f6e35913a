import { SAMPLING_SETTINGS } from "../../agent/sampling.ts";
import { auditFile, firstTab, readOnly, replay, timeWindow } from "../../apps/top/settings.ts";
import { remoteSettings } from "../../toolkit/clients/agent/index.ts";
import { once, theme } from "../../toolkit/terminal/settings.ts";
import type { Command } from "./command.ts";

export const top: Command = {
  name: "top",
  summary: "watch devices, engines and workloads in the terminal",
  settings: [timeWindow, theme, firstTab, once, replay, readOnly, auditFile, ...remoteSettings, ...SAMPLING_SETTINGS],
  defaults: { interval: "0.5s", "endpoint-interval": "1s" },
  examples: [
    ["top", "watch this machine; ? lists the keys"],
    ["top --demo 8", "try it without an accelerator"],
    ["top --from node-1 --from node-2", "watch machines that run `accelens serve`"],
    ["top --from-file nodes.txt --once", "list every node of a file, the worst first"],
    ["top --replay night.rec", "play a recording"],
    ["top --once --tab health", "print one frame"],
  ],
  async run(setting) {
    const { runTop } = await import("../../apps/top/index.ts");
    return runTop(setting);
  },
};
