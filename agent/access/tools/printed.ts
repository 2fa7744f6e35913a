// Turns what a vendor's tool prints into values for `doctor --verify`. The agent reads units with `Quantities`, which
// is not used here on purpose: the check would then repeat its mistakes.
import type { PrintedValue } from "../../model/reference.ts";

type Text = string | undefined;
type Printed = PrintedValue | undefined;

const NO_VALUE =
  /^\[?(?:-|n\/a|not supported|unknown.*|insufficient permissions|gpu .*|requested functionality.*)\]?$/i;

/** What each unit is worth in the snapshot's base unit. */
export const UNITS = {
  count: { "": 1 },
  percent: { "": 0.01, "%": 0.01 },
  celsius: { C: 1, "°C": 1 },
  watts: { W: 1, mW: 1e-3, uW: 1e-6 },
  hertz: { MHz: 1e6, GHz: 1e9 },
  bytes: { B: 1, KB: 1e3, MB: 1e6, GB: 1e9, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 },
} satisfies Record<string, Record<string, number>>;

/** A cell that is empty or missing was not printed. One that `read` cannot make sense of has no value. */
export function printed(text: Text, read: (text: string) => PrintedValue["value"] = (same) => same): Printed {
  const trimmed = text?.trim();
  if (!trimmed) return undefined;
  return { text: trimmed, value: NO_VALUE.test(trimmed) ? undefined : read(trimmed) };
}

/** A number with one of `units` after it. */
export function figure(text: Text, units: Record<string, number>): Printed {
  const trimmed = text?.trim();
  if (!trimmed) return undefined;
  const [, amount = "", decimals = "", unit = ""] = /^(-?\d+(?:\.(\d+))?) *(\D*)$/.exec(trimmed) ?? [];
  const factor = Object.hasOwn(units, unit) ? units[unit] : undefined;
  if (amount === "" || factor === undefined) return { text: trimmed };
  return { text: trimmed, value: Number(amount) * factor, step: factor / 10 ** decimals.length };
}

/** One of a fixed set of words, which are given in lower case. Any other word stands for itself, and so differs. */
export function choice(text: Text, meanings: Record<string, string | boolean | undefined>): Printed {
  return printed(text, (word) => (Object.hasOwn(meanings, word.toLowerCase()) ? meanings[word.toLowerCase()] : word));
}

/** `P8`. */
export function performanceState(text: Text): Printed {
  return printed(text, (state) => (/^P\d+$/.test(state) ? Number(state.slice(1)) : undefined));
}

/** The sum of those parts that were printed. It has no value when one of them has none. */
export function total(parts: readonly Printed[]): Printed {
  const present = parts.filter((part) => part !== undefined);
  if (present.length === 0) return undefined;
  const sum = { text: present.map((part) => part.text).join(" + "), value: 0, step: 0 };
  for (const part of present) {
    if (typeof part.value !== "number") return { text: part.text };
    sum.value += part.value;
    sum.step = Math.max(sum.step, part.step ?? 0);
  }
  return sum;
}

export function countOf(count: number): PrintedValue {
  return { text: String(count), value: count };
}
