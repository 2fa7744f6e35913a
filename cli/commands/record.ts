import type { Command } from "../command.ts";
import { logLevel } from "../logging.ts";
import { overwrite, recordFor } from "../recording/settings.ts";
import { SAMPLING_SETTINGS } from "../sampling.ts";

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
    const { recordTo } = await import("../recording/record.ts");
    return recordTo(file, setting);
  },
};
