import { brief, html, json, markdown } from "../../apps/lab/settings/analyze.ts";
import type { Command } from "./command.ts";

export const analyze: Command = {
  name: "analyze",
  summary: "explain a probe's results, or compare two runs",
  arguments: [
    { name: "<DIR>", help: "a run's folder, or one of its CSV files" },
    { name: "[DIR2]", help: "a later run, to compare with the first" },
  ],
  settings: [json, markdown, html, brief],
  examples: [
    ["analyze results/monday", "the tables, and then the answers"],
    ["analyze results/monday results/tuesday --html changes.html", "what changed, also as a page"],
  ],
  run: async (setting, operands) => (await import("../../apps/lab/index.ts")).analyzeCommand(setting, operands),
};
