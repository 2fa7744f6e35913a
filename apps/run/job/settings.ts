import { option, type Setting, toggle } from "../../../common/settings/setting.ts";
import { path } from "../../../common/settings/values.ts";

/** A variable would reach a `run` inside the command too, and both would write the one file. */
function outputFile(flag: string, help: string): Setting<string | undefined> {
  return option({ flag, placeholder: "FILE", help, type: path, flagOnly: true });
}

export const summaryFile = outputFile("summary", "also write the summary as JSON");
export const recordFile = outputFile(
  "record",
  "also write a recording of the whole node, for `top --replay` and `analyze`",
);
export const htmlFile = outputFile("html", "also write the report with its plots, as one self-contained page");
export const json = toggle({ flag: "json", help: "print the summary on standard error as JSON" });
export const overwriteRecording = toggle({ flag: "overwrite", help: "replace the recording if it exists" });
