// The reader hands out raw pieces of a body: one character a byte, escapes left in.

/** A number as Go, Python, Rust and C print it. */
export const NUMBER = String.raw`[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|[Ii][Nn][Ff](?:inity|INITY)?|[Nn][Aa][Nn])`;
const WHOLE_NUMBER = new RegExp(`^${NUMBER}$`);

/** `undefined` for text that is no number, such as `None`. The result can be infinite or NaN. */
export function parseNumber(raw: string | undefined): number | undefined {
  if (raw === undefined || !WHOLE_NUMBER.test(raw)) return undefined;
  const value = Number(raw);
  if (!Number.isNaN(value) || !/inf/i.test(raw)) return value;
  return raw.startsWith("-") ? -Infinity : Infinity;
}

/** Raw values by name, from label text that the reader has checked. `undefined` when a name repeats. */
export function parseLabels(raw: string): Map<string, string> | undefined {
  const labels = new Map<string, string>();
  for (let start = 0, equals = raw.indexOf("="); equals >= 0; equals = raw.indexOf("=", start)) {
    const name = raw.slice(start, equals).trim();
    const open = raw.indexOf('"', equals) + 1;
    let close = open;
    while (close < raw.length && raw[close] !== '"') close += raw[close] === "\\" ? 2 : 1;
    if (labels.has(name)) return undefined;
    labels.set(name, raw.slice(open, close));
    start = raw.indexOf(",", close) + 1 || raw.length;
  }
  return labels;
}

/** A string of its own, which keeps no part of the body alive. Bytes that are no UTF-8 become U+FFFD. */
export function detach(raw: string): string {
  return Buffer.from(raw, "latin1").toString("utf8");
}

/** The text of a label value or a help line. An escape that the format does not define keeps its backslash. */
export function textOf(raw: string): string {
  return detach(raw).replace(/\\([\\"n])/g, (_whole, escaped: string) => (escaped === "n" ? "\n" : escaped));
}

/** A raw label value, still one character a byte, in the one spelling that every parser accepts. */
export function canonical(raw: string): string {
  if (!/[\\\x80-\xff]/.test(raw)) return raw;
  const escaped = textOf(raw).replace(/[\\"\n]/g, (special) => (special === "\n" ? "\\n" : `\\${special}`));
  return Buffer.from(escaped).toString("latin1");
}
