// Command lines and environments can hold secrets. Only `launch.ts` and its helpers use this class, and they let
// nothing out but numbers and our own constants.
import type { LaunchSetting } from "../engines/tables/table.ts";

/** Wrappers and interpreter options come before the program, and its own arguments after it. */
const PROGRAM_WORDS = 16;

/** Each word that can be a program, under each name it may go by, followed by a space and the next word. */
function programsOf(words: readonly string[]): string[] {
  return words.slice(0, PROGRAM_WORDS).flatMap((word, index) => {
    const next = words[index + 1] ?? "";
    const isFlagValue = /^--[^=]+$/.test(words[index - 1] ?? "") && next !== "serve";
    if (isFlagValue || word.startsWith("-") || word.length > 1024) return [];
    // A script inside a package is also that package's module.
    const parts = word.replace(/\.(?:py|[cm]?[jt]s|sh|bin)$/, "").split("/");
    return parts.slice(-4).map((_part, from, tail) => `${tail.slice(from).join(".")} ${next}`);
  });
}

/** Every value of each flag, from `--flag value` and `--flag=value`. Python takes `_` for `-`. */
function flagsOf(words: readonly string[]): Map<string, string[]> {
  const flags = new Map<string, string[]>();
  for (const [index, word] of words.entries()) {
    const [, written, value = words[index + 1] ?? ""] = /^(-[\w.-]+)(?:=(.*))?$/s.exec(word) ?? [];
    // vLLM also takes a JSON flag's fields one by one, as in `--kv-events-config.endpoint`.
    const name = written?.replaceAll("_", "-").split(".", 1)[0];
    if (!name) continue;
    const values = flags.get(name) ?? [];
    values.push(value);
    flags.set(name, values);
  }
  return flags;
}

/** The ports in `29500`, `host:29500`, `tcp://*:5557` or `{"kv_port": 14579}`. */
export function portsIn(value: string): number[] {
  return Array.from(value.matchAll(/(?:^|[^"\s]:|port"\s?:\s?"?)\s?(\d{1,5})(?![\d.])/g), ([, port]) => Number(port));
}

/** How a process was started. */
export class CommandLine {
  readonly #programs: string[];
  readonly #flags: Map<string, string[]>;
  readonly #variables: string[];

  /** From the texts of `cmdline` and `environ`. */
  constructor(commandLine: string, environment: string) {
    const [title = "", ...rest] = commandLine.split("\0");
    // A process that sets its title makes one word of it.
    const words = [...title.split(" "), ...rest].filter((word) => word !== "");
    this.#programs = programsOf(words);
    this.#flags = flagsOf(words);
    this.#variables = environment.split("\0");
  }

  runs(pattern: RegExp): boolean {
    return this.#programs.some((program) => pattern.test(program));
  }

  has(...flags: readonly string[]): boolean {
    return flags.some((flag) => this.#flags.has(flag));
  }

  valuesOf(...flags: readonly string[]): string[] {
    return flags.flatMap((flag) => this.#flags.get(flag) ?? []);
  }

  variable(name: string): string | undefined {
    return this.#variables.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
  }

  setting({ flags = [], variable }: LaunchSetting): string | undefined {
    return this.valuesOf(...flags).at(-1) ?? (variable === undefined ? undefined : this.variable(variable));
  }

  /** Absent unless the setting is a whole number that is not negative. */
  number(setting: LaunchSetting | undefined): number | undefined {
    const text = setting && this.setting(setting);
    return text !== undefined && /^\d{1,9}$/.test(text) ? Number(text) : undefined;
  }
}
