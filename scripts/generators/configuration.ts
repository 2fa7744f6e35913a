import { SAMPLING_SETTINGS } from "../../agent/sampling.ts";
import { type Command, settingsOf, usageOf } from "../../cli/commands/command.ts";
import { COMMANDS } from "../../cli/commands/index.ts";
import type { Setting } from "../../common/settings/setting.ts";
import { type Generator, markdownTable, withBlocks } from "../generated.ts";

function flagTable(settings: readonly Setting<unknown>[], defaults: Command["defaults"] = {}): string {
  const rows = settings.map((setting) => [
    `\`${usageOf(setting)}\``,
    defaults[setting.flag] ?? setting.default ?? "",
    `${setting.help}${setting.repeatable ? " (repeatable)" : ""}${setting.flagOnly ? " (no variable)" : ""}`,
    setting.placeholder ? setting.type.accepts : "",
  ]);
  return markdownTable(["Flag", "Default", "Meaning", "Accepts"], rows);
}

function commandSection(command: Command): string {
  const settings = settingsOf(command);
  const samples = SAMPLING_SETTINGS.every(({ flag }) => settings.some((setting) => setting.flag === flag));
  const own = settings.filter(
    (setting) => !samples || !SAMPLING_SETTINGS.includes(setting) || command.defaults?.[setting.flag],
  );
  const usage = [command.name, ...(command.arguments ?? []).map(({ name }) => name)].join(" ");
  const summary = `${command.summary.replace(/^./, (first) => first.toUpperCase())}.${samples ? " It also takes the source flags." : ""}`;
  return [`### \`${usage}\``, summary, ...(own.length > 0 ? [flagTable(own, command.defaults)] : [])].join("\n\n");
}

export const generate: Generator = () => ({
  "docs/configuration.md": withBlocks("docs/configuration.md", {
    sources: flagTable(SAMPLING_SETTINGS),
    commands: COMMANDS.map(commandSection).join("\n\n"),
  }),
});
