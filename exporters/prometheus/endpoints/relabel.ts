import { Declarations, type Family, MAX_FAMILIES } from "../../../agent/sources/inference/exposition/families.ts";
import { readExposition } from "../../../agent/sources/inference/exposition/reader.ts";
import { canonical, parseLabels, parseNumber } from "../../../agent/sources/inference/exposition/values.ts";
import { escapeLabelValue } from "../text.ts";

export const MAX_SERIES_PER_ENDPOINT = 100_000;

/** One endpoint's series of one family, in the Prometheus text format, one character a byte. */
export interface Block extends Family {
  help?: string;
  lines: string[];
}

const BOUND_LABELS: Partial<Record<Family["type"], string>> = { histogram: "le", summary: "quantile" };

function valueText(raw: string): string {
  const value = parseNumber(raw) ?? Number.NaN;
  if (Number.isFinite(value) || Number.isNaN(value)) return String(value);
  return value > 0 ? "+Inf" : "-Inf";
}

/** Sorted and without empty values, so that series which Prometheus takes for one have one text. */
function labelText(labels: Map<string, string>, endpoint: string | undefined): string {
  const own = labels.get("endpoint");
  if (own) {
    // Prometheus settles such a clash in the same way.
    let name = "exported_endpoint";
    while (labels.get(name)) name = `exported_${name}`;
    labels.set(name, own).delete("endpoint");
  }
  const pairs = endpoint === undefined ? [] : [`endpoint="${endpoint}"`];
  for (const name of [...labels.keys()].sort()) {
    const value = labels.get(name);
    if (value) pairs.push(`${name}="${canonical(value)}"`);
  }
  return pairs.length > 0 ? `{${pairs.join(",")}}` : "";
}

/** A help text as the text format escapes it. OpenMetrics also escapes quotes. */
function helpText(raw: string): string {
  return canonical(raw.replaceAll("\0", "")).replace(/\\(.)/g, (whole, escaped: string) =>
    escaped === '"' ? escaped : whole,
  );
}

/**
 * A body's series with an `endpoint` label, or with none added when that is `undefined`. Whatever a Prometheus would
 * refuse is left out, as are repeats, timestamps and exemplars.
 */
export async function relabel(
  body: Buffer,
  endpoint: string | undefined,
): Promise<{ blocks: Block[]; truncated: boolean }> {
  const label = endpoint && Buffer.from(escapeLabelValue(endpoint)).toString("latin1");
  const declarations = new Declarations();
  const helps = new Map<string, string>();
  const blocks = new Map<string, Block>();
  const seen = new Set<string>();
  let truncated = false;

  await readExposition(body, {
    describe(keyword, name, text) {
      if (keyword === "TYPE") declarations.declare(name, text);
      else if (helps.size < MAX_FAMILIES) helps.set(name, text);
    },
    select(name) {
      const family = declarations.familyOf(name);
      const boundLabel = BOUND_LABELS[family.type];
      const needsBound = family.type === "histogram" ? name.endsWith("_bucket") : family.name === name;
      const key = `${family.name} ${family.type}`;
      return (rawLabels, value) => {
        const isFull = seen.size === MAX_SERIES_PER_ENDPOINT || (blocks.size === MAX_FAMILIES && !blocks.has(key));
        truncated ||= isFull;
        const labels = isFull ? undefined : parseLabels(rawLabels);
        if (!labels || labels.has("__name__")) return false;
        if (boundLabel && (needsBound || labels.has(boundLabel))) {
          const bound = labels.get(boundLabel) ?? "";
          const number = parseNumber(bound) ?? Number.NaN;
          if (Number.isNaN(number)) return false;
          if (!Number.isFinite(number)) labels.set(boundLabel, valueText(bound));
        }
        const series = name + labelText(labels, label);
        if (seen.has(series)) return true;
        seen.add(series);
        const block = blocks.get(key) ?? { ...family, lines: [] };
        blocks.set(key, block);
        block.lines.push(`${series} ${valueText(value)}\n`);
        return true;
      };
    },
  });

  for (const block of blocks.values()) {
    const help = helps.get(block.declaredAs)?.trim();
    block.help = help && helpText(help);
  }
  return { blocks: [...blocks.values()], truncated };
}
