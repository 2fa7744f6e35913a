import { posix } from "node:path";
import type { Container } from "./objects.ts";

const SHELLS = new Set(["sh", "bash", "ash", "dash", "zsh"]);
const SHELL_WORD = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\;&|])+/gs;
const QUOTED = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs;

function unquoted(word: string): string {
  return word.replace(QUOTED, (_whole, single?: string, double?: string, escaped?: string) => {
    return single ?? double?.replace(/\\(["\\$])/g, "$1") ?? escaped ?? "";
  });
}

function wordsOfScript(script: string): string[] {
  const code = script.replace(/^[ \t]*#.*$/gm, "").replaceAll("\\\n", " ");
  return (code.match(SHELL_WORD) ?? []).map(unquoted);
}

/** Go programs take `-poolName`, `--poolName` and `--pool-name` in one version or another. */
function flagKey(flag: string): string {
  return flag.replace(/[-_]/g, "").toLowerCase();
}

/** How a container is started, also when that is inside `bash -c`. */
export class ContainerCommand {
  readonly words: readonly string[];
  readonly isScript: boolean;

  constructor({ command = [], args = [], env = [] }: Container) {
    // The kubelet replaces $(NAME) with the container's variables.
    const expand = (word: string): string =>
      word.replace(/\$\((\w+)\)/g, (whole, name) => env.find((one) => one.name === name)?.value ?? whole);
    const given = [...command, ...args].map(expand);
    const scriptFlag = given.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word));
    this.isScript = SHELLS.has(posix.basename(given[0] ?? "")) && scriptFlag > 0;
    this.words = this.isScript
      ? [...wordsOfScript(given[scriptFlag + 1] ?? ""), ...given.slice(scriptFlag + 2)]
      : given;
  }

  /** The last value of any of the flags, given after a space or `=`. */
  value(...flags: string[]): string | undefined {
    const keys = flags.map(flagKey);
    let found: string | undefined;
    for (const [index, word] of this.words.entries()) {
      const [, flag, joined] = /^(--?[\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
      if (flag && keys.includes(flagKey(flag))) found = joined ?? this.words[index + 1];
    }
    return found;
  }

  port(...flags: string[]): number | undefined {
    const text = this.value(...flags) ?? "";
    return /^\d{1,5}$/.test(text) ? Number(text) : undefined;
  }
}
