import type { Setting, Settings } from "../../common/settings/setting.ts";

/** One subcommand. Its file stays light: `run` imports what it needs, so that no command pays for another. */
export interface Command {
  name: string;
  summary: string;
  /** Such as `<DIR>` or `[DIR2]`. */
  arguments?: readonly { name: string; help: string; choices?: readonly string[] }[];
  settings: readonly Setting<unknown>[];
  /** Defaults that differ for this command, as flag texts by long name. */
  defaults?: Readonly<Record<string, string>>;
  /** Arguments after `accelens`, and what they do. */
  examples: readonly (readonly [string, string])[];
  /** Resolves to the exit status. A `UsageError` exits 2 and any other error 1, each as one line. */
  run(setting: Settings, operands: readonly string[]): Promise<number>;
}
