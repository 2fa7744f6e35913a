import { chosenRows, rowFormat, rowTable } from "../../apps/run/export/settings.ts";
import type { Command } from "./command.ts";

export const exportRecording: Command = {
  name: "export",
  summary: "print a recording as a time series, for a notebook or a spreadsheet",
  arguments: [{ name: "<RECORDING>", help: "a file that `record` or `run --record` wrote" }],
  settings: [rowFormat, rowTable],
  defaults: { format: "csv" },
  examples: [
    ["export night.rec --format csv > gpus.csv", "one row for each device and snapshot"],
    ["export night.rec --format jsonl --table engines", "the inference engines, as JSON lines"],
  ],
  async run(setting, [file = ""]) {
    const { printRecording } = await import("../../apps/run/export/command.ts");
    await printRecording(file, chosenRows(setting) ?? { format: "csv", table: "devices" });
    return 0;
  },
};
