import { SAMPLING_SETTINGS, sampleOnce } from "../../agent/sampling.ts";
import { VERIFY_SETTINGS } from "../../apps/doctor/verify/settings.ts";
import { option, toggle, UsageError } from "../../common/settings/setting.ts";
import { path } from "../../common/settings/values.ts";
import { compatSettings, loadCompat } from "../../exporters/compat/index.ts";
import type { Command } from "./command.ts";

const json = toggle({ flag: "json", help: "print the diagnosis as JSON" });
const capture = option({
  flag: "capture",
  placeholder: "FILE",
  help: "in place of the diagnosis, write what the drivers and tools say to a new file, with identifiers masked",
  type: path,
});

const verify = toggle({
  flag: "verify",
  help: "in place of the diagnosis, compare each reading with the vendor's own tool; exit 1 on a difference, 3 if unknown",
});

export const doctor: Command = {
  name: "doctor",
  summary: "show each source's state, why something is missing, and the fix",
  settings: [json, capture, verify, ...VERIFY_SETTINGS, ...compatSettings, ...SAMPLING_SETTINGS],
  defaults: { "endpoint-interval": "1s" },
  examples: [
    ["doctor", "check this machine"],
    ["doctor --dcgm-counters counters.csv", "also list the fields of a dcgm-exporter file that cannot be supplied"],
    ["doctor --verify", "check the readings against nvidia-smi, rbln-smi or furiosa-smi"],
    ["doctor --capture h100.json", "record this hardware for a bug report or the tests"],
  ],
  async run(setting) {
    const file = setting(capture);
    if (setting(verify)) {
      if (file !== undefined) throw new UsageError("--verify and --capture are separate runs, so give one of them");
      return (await import("../../apps/doctor/verify/index.ts")).printVerification(setting, setting(json));
    }
    if (file !== undefined) {
      await (await import("../../apps/doctor/capture/index.ts")).writeCapture(file, setting, setting(json));
      return 0;
    }
    const { notes } = await loadCompat(setting);
    const { snapshot, facts } = await sampleOnce(setting);
    const { printDiagnosis } = await import("../../apps/doctor/diagnosis.ts");
    printDiagnosis(snapshot, facts.listeners, notes, setting(json));
    return 0;
  },
};
