import { SAMPLING_SETTINGS } from "../../agent/sampling.ts";
import { overwrite, recordFor } from "../../apps/run/settings.ts";
import { logLevel } from "../../common/logging.ts";
import type { Command } from "./command.ts";

export const record: Command = {
  name: "record",
  summary: "write snapshots to a file that `top --replay` plays",
  arguments: [{ name: "<FILE>", help: "the recording to write" }],
  settings: [recordFor, overwrite, ...SAMPLING_SETTINGS, logLevel],
  examples: [
    ["record night.rec --duration 8h", "record a night"],
    ["record burst.rec -i 200ms --endpoint-interval 1s", "record in fine detail, until Ctrl-C"],
  ],
  async run(setting, [file = ""]) {
    const { recordTo } = await import("../../apps/run/record.ts");
    return recordTo(file, setting);
  },
};
