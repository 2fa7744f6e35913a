// Masks what a vendor's tool printed, and keeps its form. Where processes are listed, only what is known is kept.

import { parseOutput } from "../../../agent/access/tools/output.ts";
import type { Aliases } from "./aliases.ts";
import { PROCESS_FIELDS, PROCESS_LINES, PUBLIC_WORDS } from "./vendor-masking.ts";

/** Keys and column headings, in lower case with only their letters. */
const KEYS = {
  identifier: /uuid|guid|serial|^(?:device|board|card)?s(?:n|id)$|^mac(?:addr(?:ess)?)?$/,
  pid: /^p?pids?$/,
  command: /cmd|command|^comm$|^process(?:name)?$|^exe$|^args$/,
  person: /user|owner|host|^ip(?:addr(?:ess)?)?$/,
  processes: /context|process/,
  ofProcess: /^(?:device|status|util)$/,
};
/** What the value of a harmless field is made of: numbers, units, states and the vendors' words for their devices. */
const FIGURE_WORDS = [
  "[KMGT]?i?B",
  "N/A",
  "idle",
  "run",
  "busy",
  "normal",
  "high",
  "low",
  "min",
  "max",
  ...PUBLIC_WORDS,
];
const FIGURES = new RegExp(`^(?:[\\d\\s.,:%[\\]-]|${FIGURE_WORDS.join("|")})*$`, "i");
const MAX_FIGURES = 1000;
const HARMLESS_WORDS = new Set(
  `no running process processes found error warning unexpected unknown argument format json ps top
   datetime pid device npu comp i o command true false null`.split(/\s+/),
);
const TELLING = /pid|process|command|cmd|serial|s\/n|\bs(?:id|n)\b|_sn/i;
const JSON_TOKEN = /"((?:[^"\\\n]|\\.)*)"(\s*:)?|[{[]|[\]}]|[^\s",[\]{}]+/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one
const COLOUR = /\u001b\[[\d;]*m/g;

/** Leaves the punctuation, and the few words that tell a reader what kind of text it was. */
export function scrub(text: string): string {
  return text.replace(/[^\s!-/:-@[-`{-~]+/g, (word) => (HARMLESS_WORDS.has(word.toLowerCase()) ? word : "x"));
}

function keyOf(heading: string): string {
  return heading.toLowerCase().replace(/[^a-z]/g, "");
}

function maskField(key: string, value: string, ofProcess: boolean, aliases: Aliases): string {
  if (KEYS.pid.test(key) && /^\d+$/.test(value)) return String(aliases.pid(Number(value)));
  if (KEYS.command.test(key)) return aliases.command(value);
  if (value === "N/A") return value;
  if (ofProcess) {
    const isHarmlessField = KEYS.ofProcess.test(key) || PROCESS_FIELDS.has(key);
    return isHarmlessField && value.length < MAX_FIGURES && FIGURES.test(value) ? value : scrub(value);
  }
  if (KEYS.identifier.test(key)) return aliases.identifier(value);
  return KEYS.person.test(key) || KEYS.pid.test(key) ? scrub(value) : aliases.text(value);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Token by token, so that the layout stays. `json` is valid. */
function maskJson(json: string, listsProcesses: boolean, aliases: Aliases): string {
  const open: { key: string; ofProcess: boolean; isList: boolean }[] = [];
  let key = "";
  return json.replace(JSON_TOKEN, (token, quoted: string | undefined, colon: string | undefined) => {
    const ofProcess = open.at(-1)?.ofProcess ?? listsProcesses;
    if (token === "{" || token === "[") {
      open.push({ key, ofProcess: ofProcess || KEYS.processes.test(key), isList: token === "[" });
      return token;
    }
    if (token === "}" || token === "]") {
      key = open.pop()?.key ?? "";
      return token;
    }
    const value: string = quoted === undefined ? token : JSON.parse(`"${quoted}"`);
    if (colon) {
      key = keyOf(value);
      // Below a process's own fields, as in its environment, even the keys are its user's.
      const isOwn = ofProcess && (open.at(-2)?.ofProcess ?? false) && !open.at(-2)?.isList;
      return (
        JSON.stringify(isOwn || (ofProcess && !/^[a-z_]+$/.test(value)) ? scrub(value) : aliases.text(value)) + colon
      );
    }
    if (quoted === undefined && !/\d/.test(token)) return token;
    // The items of a command line that comes as a list are its arguments.
    const masked = open.at(-1)?.isList && KEYS.command.test(key) ? "x" : maskField(key, value, ofProcess, aliases);
    if (masked === value) return token;
    return quoted === undefined && /^\d+$/.test(masked) ? masked : JSON.stringify(masked);
  });
}

function maskTables(text: string, listsProcesses: boolean, aliases: Aliases): string {
  let columns: string[] | undefined;
  let ofProcess = listsProcesses;
  const maskLine = (line: string): string => {
    if (/^\s*\+[-=+]*\s*$/.test(line)) return line;
    const [before = "", ...cells] = line.split("|");
    const after = cells.pop() ?? "";
    const isRow = before.trim() === "" && after.trim() === "" && cells.length > 0;
    // A command line can hold bars and line ends, so nothing after a process table's headings is taken for new ones.
    if (isRow && cells.length === 1 && !(ofProcess && columns)) {
      columns = undefined;
      return aliases.text(line);
    }
    if (isRow && !columns) {
      columns = cells.map(keyOf);
      const isProcessTable = columns.includes("pid");
      ofProcess ||= isProcessTable;
      return ofProcess && !isProcessTable ? scrub(line) : line;
    }
    if (!isRow && !ofProcess && before.trim() !== "") return maskMessage(line, false, aliases);
    const keys = columns ?? [];
    const spillsOver = cells.length > keys.length && KEYS.command.test(keys.at(-1) ?? "");
    if (!isRow || (cells.length !== keys.length && !spillsOver)) return scrub(line);
    const masked = keys.map((key, place) => {
      const cell = cells[place] ?? "";
      const value = maskField(key, cell.trim(), ofProcess, aliases);
      return value === cell.trim() ? cell : ` ${value} `.padEnd(cell.length);
    });
    return [before, ...masked, after].join("|");
  };
  return text.split("\n").map(maskLine).join("\n");
}

function maskProcessLine(line: string, aliases: Aliases): string {
  for (const pattern of PROCESS_LINES) {
    const [, start, pid, figures, command = ""] = pattern.exec(line) ?? [];
    if (pid !== undefined) return `${start}${aliases.pid(Number(pid))}${figures}${aliases.command(command)}`;
  }
  return scrub(line);
}

/** Text of unknown form is scrubbed when it seems to list what we could not find in it. */
export function maskMessage(text: string, listsProcesses: boolean, aliases: Aliases): string {
  return listsProcesses || TELLING.test(text) ? scrub(text) : aliases.message(text);
}

export function maskOutput(printed: string, listsProcesses: boolean, aliases: Aliases): string {
  const text = printed.replace(COLOUR, "");
  const output = parseOutput(text);
  if (output.form === "tables") return maskTables(text, listsProcesses, aliases);
  if (output.form === "json") {
    if (isJson(text)) return maskJson(text, listsProcesses, aliases);
    const json = maskJson(JSON.stringify(output.json, undefined, 2), listsProcesses, aliases);
    return `${maskMessage(output.noise ?? "", listsProcesses, aliases)}\n${json}\n`;
  }
  if (listsProcesses) return text.replace(/[^\n]+/g, (line) => maskProcessLine(line, aliases));
  return output.form === "broken" ? scrub(text) : maskMessage(text, false, aliases);
}
