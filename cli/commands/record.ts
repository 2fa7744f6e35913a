import { SAMPLING_SETTINGS } from "../../agent/sampling.ts";
import { rowFormat, rowTable } from "../../apps/run/export/settings.ts";
import { overwrite, recordFor } from "../../apps/run/settings.ts";
import { logLevel } from "../../common/logging.ts";
import type { Command } from "./command.ts";

export const record: Command = {
  name: "record",
  summary: "write snapshots to a file for `top --replay`, `analyze` and `export`",
  arguments: [{ name: "<FILE>", help: "the recording to write" }],
  settings: [recordFor, overwrite, rowFormat, rowTable, ...SAMPLING_SETTINGS, logLevel],
  defaults: { "log-level": "warn" },
  examples: [
    ["record night.rec --duration 8h", "record a night"],
    ["record burst.rec -i 200ms --endpoint-interval 1s", "record in fine detail, until Ctrl-C"],
    ["record gpus.csv --format csv", "write rows for a notebook instead of a recording"],
  ],
  async run(setting, [file = ""]) {
    const { recordTo } = await import("../../apps/run/record.ts");
    return recordTo(file, setting);
  },
};
