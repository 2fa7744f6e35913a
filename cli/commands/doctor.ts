import { toggle } from "../../agent/settings/setting.ts";
import { compatSettings, loadCompat } from "../../exporters/compat/index.ts";
import type { Command } from "../command.ts";
import { SAMPLING_SETTINGS, sampleOnce } from "../sampling.ts";

const json = toggle({ flag: "json", help: "print the diagnosis as JSON" });

export const doctor: Command = {
  name: "doctor",
  summary: "show each source's state, why something is missing, and the fix",
  settings: [json, ...compatSettings, ...SAMPLING_SETTINGS],
  defaults: { "endpoint-interval": "1s" },
  examples: [
    ["doctor", "check this machine"],
    ["doctor --dcgm-counters counters.csv", "also list the fields of a dcgm-exporter file that cannot be supplied"],
  ],
  async run(setting) {
    const { notes } = await loadCompat(setting);
    const { snapshot, facts } = await sampleOnce(setting);
    const { printDiagnosis } = await import("../diagnosis.ts");
    printDiagnosis(snapshot, facts.listeners, notes, setting(json));
    return 0;
  },
};
