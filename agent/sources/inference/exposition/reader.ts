import { TimeSlice } from "../../../../common/time-slice.ts";
import { NUMBER } from "./values.ts";

export const MAX_LINE_BYTES = 32 * 1024;
const CHUNK_BYTES = 2 * MAX_LINE_BYTES;
const NEWLINE = 0x0a;

/**
 * Takes one series: the text between its braces, and its value. Both are pieces of the body, one character a byte,
 * and keep 64 KB of it alive: store only what `values.ts` makes of them. `false` counts the line as malformed.
 */
export type SeriesHandler = (labels: string, value: string) => boolean;

export interface Visitor {
  /** Called for each run of series with one name. `undefined` skips the run, after a check of its syntax. */
  select(name: string): SeriesHandler | undefined;
  /** Gets `TYPE` and `HELP` lines. */
  describe?(keyword: string, name: string, text: string): void;
}

export interface LineCounts {
  series: number;
  malformed: number;
}

// No part of these patterns can match in two ways, so their time is linear in the length of a line.
const NAME = String.raw`[a-zA-Z_:][\w:]*`;
const LABEL = String.raw`[a-zA-Z_]\w*[ \t]*=[ \t]*"[^"\\\n\0]*(?:\\[^\n\0][^"\\\n\0]*)*"[ \t]*`;
const LABELS = String.raw`[ \t]*(?:${LABEL}(?:,[ \t]*${LABEL})*(?:,[ \t]*)?)?`;
// A timestamp and an exemplar may follow the value. Neither is used.
const TAIL = String.raw`(?:[ \t]+${NUMBER})?(?:[ \t]+#[^\n]*|[ \t\r]*)(?:\n|$)`;
const AFTER_NAME = new RegExp(String.raw`(?:[ \t]*\{(${LABELS})\}[ \t]*|[ \t]+)(${NUMBER})${TAIL}`, "y");
const LEADING_NAME = new RegExp(NAME, "y");
const DESCRIPTION = new RegExp(String.raw`#[ \t]*(TYPE|HELP)[ \t]+(${NAME})[ \t]+([^\r\n]*)`, "y");

const TAB = 0x09;
const RETURN = 0x0d;
const SPACE = 0x20;
const HASH = 0x23;
const BRACE = 0x7b;

function matchAt(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
  pattern.lastIndex = position;
  return pattern.exec(text);
}

function readLines(text: string, visitor: Visitor, counts: LineCounts): void {
  let name = "";
  let handler: SeriesHandler | undefined;
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = text.indexOf("\n", start);
    if (end < 0) end = text.length;
    let first = text.charCodeAt(start);
    while (first === SPACE || first === TAB || first === RETURN) first = text.charCodeAt(++start);
    if (start >= end) continue;
    if (end - start > MAX_LINE_BYTES) {
      counts.malformed++;
      continue;
    }
    if (first === HASH) {
      const [, keyword, family = "", rest = ""] = (visitor.describe && matchAt(DESCRIPTION, text, start)) ?? [];
      if (keyword) visitor.describe?.(keyword, family, rest);
      continue;
    }

    const next = text.charCodeAt(start + name.length);
    // Comparing a slice is several times faster than `startsWith`.
    if (name === "" || (next !== BRACE && next !== SPACE) || text.slice(start, start + name.length) !== name) {
      name = matchAt(LEADING_NAME, text, start)?.[0] ?? "";
      handler = name === "" ? undefined : visitor.select(name);
    }
    AFTER_NAME.lastIndex = start + name.length;
    let valid: boolean;
    if (handler) {
      const match = AFTER_NAME.exec(text);
      valid = match !== null && handler(match[1] ?? "", match[2] ?? "");
    } else valid = name !== "" && AFTER_NAME.test(text);
    if (valid) counts.series++;
    else counts.malformed++;
  }
}

/** Reads Prometheus text or OpenMetrics in time linear in its size, and lets other work run meanwhile. */
export async function readExposition(body: Buffer, visitor: Visitor): Promise<LineCounts> {
  const counts: LineCounts = { series: 0, malformed: 0 };
  const timeSlice = new TimeSlice();
  const hasByteOrderMark = body[0] === 0xef && body[1] === 0xbb && body[2] === 0xbf;
  for (let start = hasByteOrderMark ? 3 : 0; start < body.length; ) {
    const chunk = body.subarray(start, start + CHUNK_BYTES);
    const length = start + chunk.length === body.length ? chunk.length : chunk.lastIndexOf(NEWLINE) + 1;
    if (length > 0) {
      readLines(chunk.toString("latin1", 0, length), visitor, counts);
      start += length;
    } else {
      counts.malformed++;
      start = body.indexOf(NEWLINE, start) + 1 || body.length;
    }
    if (start < body.length && timeSlice.due()) await timeSlice.rest();
  }
  return counts;
}
