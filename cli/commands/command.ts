import type { Setting, Settings } from "../../common/settings/setting.ts";

/** One subcommand. Its file stays light: `run` imports what it needs, so that no command pays for another. */
export interface Command {
  /** Several words put it under another command, which must be listed before it: `cluster scale`. */
  name: string;
  summary: string;
  /** Such as `<DIR>` or `[DIR2]`. */
  arguments?: readonly { name: string; help: string; choices?: readonly string[] }[];
  settings: readonly Setting<unknown>[];
  /** Defaults that differ for this command, as flag texts by long name. */
  defaults?: Readonly<Record<string, string>>;
  /** Arguments after `accelens`, and what they do. */
  examples: readonly (readonly [string, string])[];
  /** The exit status of an error or a crash, for a command whose 1 is a verdict. It is 1 when left out. */
  failureStatus?: number;
  /** Resolves to the exit status. A `UsageError` exits 2, and every error is printed as one line. */
  run(setting: Settings, operands: readonly string[]): Promise<number>;
}

/** The name of the command that this one stands under; empty at the top. */
export function parentOf(command: Command): string {
  return command.name.split(" ").slice(0, -1).join(" ");
}

/** The last word of the name. */
export function wordOf(command: Command): string {
  return command.name.slice(command.name.lastIndexOf(" ") + 1);
}

/** The commands that stand directly under the one named. */
export function childrenOf(name: string, commands: readonly Command[]): Command[] {
  return commands.filter((command) => parentOf(command) === name);
}

/** `--flag VALUE`, as help and docs show it. */
export function usageOf(setting: Setting<unknown>): string {
  const value =
    setting.placeholder && (setting.bare === undefined ? ` <${setting.placeholder}>` : ` [${setting.placeholder}]`);
  return `${setting.short ? `-${setting.short}, ` : ""}--${setting.flag}${value ?? ""}`;
}

/** Of two settings for one flag, a command takes the first. */
export function settingsOf(command: Command): Setting<unknown>[] {
  return command.settings.filter((one, index, all) => all.findIndex(({ flag }) => flag === one.flag) === index);
}
