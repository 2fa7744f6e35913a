// Completion scripts, written from the commands' own declarations.
import type { Setting } from "../../common/settings/setting.ts";
import { type Command, childrenOf, parentOf, settingsOf, wordOf } from "./command.ts";

const PROGRAMS = ["accelens", "agent"];

function takesValue(setting: Setting<unknown>): boolean {
  return setting.placeholder !== undefined && setting.bare === undefined;
}

function takesPath(setting: Setting<unknown>): boolean {
  return /^(FILE|PATH|DIR)$/.test(setting.placeholder ?? "");
}

function operandChoices(command: Command): string {
  return (command.arguments ?? []).flatMap(({ choices = [] }) => choices).join(" ");
}

function bashCase(command: Command, commands: readonly Command[]): string {
  const operands = [...childrenOf(command.name, commands).map(wordOf), operandChoices(command)].join(" ").trim();
  const settings = settingsOf(command);
  const values = settings
    .filter(takesValue)
    .map((setting) => `        --${setting.flag}) words="${setting.type.choices?.join(" ") ?? ""}" ;;\n`);
  const flags = [...settings.map(({ flag }) => `--${flag}`), "--help"].join(" ");
  return `    "${command.name} "*)
      case $previous in
${values.join("")}        *) if [[ $current == -* ]]; then words="${flags}"; else words="${operands}"; fi ;;
      esac ;;
`;
}

/** Where it offers no word, the shell completes file names. */
export function bash(commands: readonly Command[]): string {
  // The first pattern that matches wins, so a child must come before its parent.
  const cases = commands.toReversed().map((command) => bashCase(command, commands));
  return `_accelens() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} words=
  case "\${COMP_WORDS[*]:1}" in
${cases.join("")}  esac
  [[ $COMP_CWORD == 1 ]] && words="${childrenOf("", commands).map(wordOf).join(" ")} --help --version"
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _accelens ${PROGRAMS.join(" ")}
`;
}

export function zsh(commands: readonly Command[]): string {
  return `autoload -U +X bashcompinit && bashcompinit\n${bash(commands)}`;
}

function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, "\\$&")}'`;
}

/** Holds once every word of a command's name is on the line. */
function fishCondition(name: string): string {
  if (name === "") return "-n __fish_use_subcommand";
  const seen = name.split(" ").map((word) => `__fish_seen_subcommand_from ${word}`);
  return `-n '${seen.join("; and ")}'`;
}

function fishRules(command: Command): string[] {
  const inside = fishCondition(command.name);
  const flags = settingsOf(command).map((setting) => {
    const choices = setting.type.choices ? ` -a ${quoted(setting.type.choices.join(" "))}` : "";
    const value = takesValue(setting) ? (takesPath(setting) ? " -r" : ` -x${choices}`) : "";
    return `${inside} -l ${setting.flag}${value} -d ${quoted(setting.help)}`;
  });
  const operands = operandChoices(command) ? [`${inside} -f -a ${quoted(operandChoices(command))}`] : [];
  const itself = `${fishCondition(parentOf(command))} -f -a ${wordOf(command)} -d ${quoted(command.summary)}`;
  return [itself, ...operands, ...flags];
}

export function fish(commands: readonly Command[]): string {
  const rules = commands.flatMap(fishRules).map((rule) => `  complete -c $program ${rule}\n`);
  return `for program in ${PROGRAMS.join(" ")}\n${rules.join("")}end\n`;
}
