import { SAMPLING_SETTINGS } from "../../agent/sampling.ts";
import { htmlFile, json, overwriteRecording, recordFile, summaryFile } from "../../apps/run/job/settings.ts";
import { UsageError } from "../../common/settings/setting.ts";
import type { Command } from "./command.ts";

export const run: Command = {
  name: "run",
  summary: "run a command, and report the energy, memory and lanes that it used",
  arguments: [{ name: "<COMMAND...>", help: "the command and its arguments, after --" }],
  settings: [summaryFile, recordFile, htmlFile, json, overwriteRecording, ...SAMPLING_SETTINGS],
  // At this interval the driver's list of processes is read in every round, also in the quick ones of a young job.
  defaults: { interval: "2s", discover: "off" },
  // As with `env` and `timeout`, this keeps our own failure apart from the command's.
  failureStatus: 125,
  examples: [
    ["run -- python train.py", "measure a job"],
    ["run --summary run.json --html run.html -- torchrun --nproc-per-node 8 train.py", "keep its figures and plots"],
  ],
  async run(setting, words) {
    // Without `--`, a flag of the command that is also one of ours would have been taken from it.
    const lastWords = process.argv.slice(-words.length);
    if (words.some((word, index) => word !== lastWords[index])) {
      throw new UsageError("put -- before the command, as in: accelens run -- python train.py");
    }
    const { runJob } = await import("../../apps/run/job/run.ts");
    return runJob(words, setting);
  },
};
