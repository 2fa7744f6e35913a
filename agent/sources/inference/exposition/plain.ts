import type { PlainSeries } from "../../../model/endpoint.ts";
import { Declarations } from "./families.ts";
import { readExposition } from "./reader.ts";
import { detach, parseLabels, parseNumber } from "./values.ts";

export const MAX_PLAIN_SERIES = 30;
const MAX_NAME_BYTES = 512;

// Client libraries print these first, and they would crowd out what the program itself measures.
const RUNTIME = /^(?:go|process|promhttp|python|nodejs|jvm)_/;

export function isRuntimeSeries(name: string): boolean {
  return RUNTIME.test(name);
}

/** The first gauges and counters of a body, the program's own before those of its runtime. */
export async function readPlainSeries(body: Buffer): Promise<{ series: PlainSeries[]; truncated: boolean }> {
  const declarations = new Declarations();
  const own = new Map<string, PlainSeries>();
  const runtime = new Map<string, PlainSeries>();
  let truncated = false;

  await readExposition(body, {
    describe(keyword, name, text) {
      if (keyword === "TYPE" && !truncated) declarations.declare(name, text);
    },
    select(name) {
      if (truncated || name.endsWith("_created")) return undefined;
      const { type } = declarations.familyOf(name);
      if (type === "histogram" || type === "summary") return undefined;
      if (type === "untyped" && name.endsWith("_bucket")) return undefined;
      const kind = type === "counter" || (type === "untyped" && name.endsWith("_total")) ? "counter" : "gauge";
      const kept = isRuntimeSeries(name) ? runtime : own;
      return (labels, text) => {
        if (kept.size === MAX_PLAIN_SERIES) {
          truncated ||= kept === own;
          return true;
        }
        if (!parseLabels(labels)) return false;
        const whole = labels.trim() === "" ? name : `${name}{${labels}}`;
        const value = parseNumber(text) ?? Number.NaN;
        if (!Number.isFinite(value) || whole.length > MAX_NAME_BYTES) return true;
        const series: PlainSeries = { name: detach(whole), kind, value };
        if (!kept.has(series.name)) kept.set(series.name, series);
        return true;
      };
    },
  });
  return { series: [...own.values(), ...runtime.values()].slice(0, MAX_PLAIN_SERIES), truncated };
}
