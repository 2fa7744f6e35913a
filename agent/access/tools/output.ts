import { textOf } from "../../../common/json-values.ts";
import { parseTables, type Table } from "./table.ts";

/** What a tool printed, whichever form it was asked for. */
export type Output =
  | { form: "json"; json: unknown /** The first line of what else it printed. */; noise?: string }
  | { form: "tables"; tables: Table[] }
  | { form: "text"; text: string }
  | { form: "broken" /** Completes "COMMAND …". */; detail: string };

// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one
const COLOUR = /\u001b\[[\d;]*m/g;
/** The start of an object or of a list of objects, and not of `[WARN]` or `[2026-…]`. */
const JSON_START = /\{\s*(?:"|$)|\[\s*(?:[{\]]|$)/g;
const JSON_AT_LINE_START = new RegExp(`(?<=^|\\n)(?:${JSON_START.source})`, "g");
const MAX_CANDIDATES = 100;

export function firstLine(text: string): string | undefined {
  return textOf(text.replace(COLOUR, "").trimStart().split("\n", 1)[0]);
}

/** Where the bracket at `start` is closed. */
function endOf(text: string, start: number): number | undefined {
  let depth = 0;
  let quoted = false;
  for (let place = start; place < text.length; place++) {
    const character = text[place];
    if (quoted && character === "\\") place++;
    else if (character === '"') quoted = !quoted;
    else if (quoted) continue;
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && --depth === 0) return place + 1;
  }
  return undefined;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message is dropped, as it quotes the text, which may hold a command line.
    return undefined;
  }
}

/** The longest bracketed stretch is the answer, and the rest are warnings, which may hold brackets too. */
function findJson(text: string, opening: RegExp): Output | undefined {
  let start = 0;
  let end = 0;
  opening.lastIndex = 0;
  for (let tries = 0; tries < MAX_CANDIDATES; tries++) {
    const from = opening.exec(text)?.index;
    if (from === undefined) break;
    const to = endOf(text, from);
    if (to === undefined) return { form: "broken", detail: "printed JSON that is cut short" };
    if (to - from > end - start) {
      start = from;
      end = to;
    }
    opening.lastIndex = to;
  }
  if (end === 0) return undefined;
  const json = parsed(text.slice(start, end));
  if (json === undefined) return { form: "broken", detail: "printed JSON that is not valid" };
  return { form: "json", json, noise: firstLine(`${text.slice(0, start)}\n${text.slice(end)}`) };
}

export function parseOutput(printed: string): Output {
  const text = printed.replace(COLOUR, "").trim();
  const json = /^[[{]/.test(text) ? parsed(text) : undefined;
  if (json !== undefined) return { form: "json", json };
  const tables = parseTables(text);
  if (tables.length > 0) return { form: "tables", tables };
  // A bracket within a warning need not be closed.
  return findJson(text, JSON_AT_LINE_START) ?? findJson(text, JSON_START) ?? { form: "text", text };
}
