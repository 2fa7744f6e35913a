// From one snapshot to the next the series are nearly always the same ones in the same order. So each one's name and
// labels are spelt once, kept by position, and spelt again only when another series turns up there.
// Spelling them anew for each scrape raises the main process's CPU by 45%, with 8 GPUs at a scrape a second.
import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { Emit, Family, HistogramValue, LabelValue, Scope } from "../catalog/family.ts";
import { Output } from "./output.ts";
import { type Format, header, histogramLines, labelPairs, seriesStart } from "./text.ts";

const NO_LABELS: readonly LabelValue[] = [];

function areSame(a: readonly LabelValue[], b: readonly LabelValue[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

/** The labels that a scope gives to one item, such as a device's `vendor`, `device` and `uuid`. */
interface ItemLabels {
  values: readonly LabelValue[];
  text: string;
  /** An earlier item has the same labels, so this one would be a duplicate series. */
  repeats: boolean;
}

/** A scope's items in the current snapshot, and their labels. */
class ScopeItems {
  items: readonly unknown[] = [];
  readonly labelsOfItems: ItemLabels[] = [];

  update(scope: Scope<unknown>, snapshot: Snapshot): void {
    const { labelsOfItems } = this;
    this.items = scope.items(snapshot);
    let changed = false;
    this.items.forEach((item, index) => {
      const values = scope.values(item, snapshot);
      const known = labelsOfItems[index];
      if (known && areSame(known.values, values)) return;
      labelsOfItems[index] = { values, text: labelPairs(scope.labels, values).join(","), repeats: false };
      changed = true;
    });
    labelsOfItems.length = this.items.length;
    if (!changed) return;
    const seen = new Set<string>();
    for (const itemLabels of labelsOfItems) {
      itemLabels.repeats = seen.has(itemLabels.text);
      seen.add(itemLabels.text);
    }
  }
}

/** What was written at one position of a family last time. */
interface SpeltSeries {
  itemLabels: ItemLabels;
  /** The values of the family's own labels. */
  own: readonly LabelValue[];
  /** The labels whose names the family does not know in advance, as text. */
  named: string;
  /** All three kinds of label, as text. */
  labels: string;
  value?: number | HistogramValue;
  /** The series up to its value, or all of a histogram's lines. */
  bytes: Buffer;
  valueText: string;
}

class FamilyWriter {
  readonly #family: Family;
  readonly #scopeItems: ScopeItems;
  readonly #header: Buffer;
  readonly #kept: SpeltSeries[] = [];

  constructor(family: Family, scopeItems: ScopeItems, format: Format) {
    this.#family = family;
    this.#scopeItems = scopeItems;
    this.#header = Buffer.from(header(family, format));
  }

  /** A family without series is left out whole. */
  write(output: Output): void {
    const { items, labelsOfItems } = this.#scopeItems;
    const kept = this.#kept;
    let written = 0;
    let itemLabels: ItemLabels;

    const emit: Emit = (reading, own = NO_LABELS, namedLabels = undefined) => {
      const value = typeof reading === "boolean" ? Number(reading) : reading;
      if (typeof value !== "object" && !Number.isFinite(value)) return;
      const named = namedLabels ? labelPairs(Object.keys(namedLabels), Object.values(namedLabels)).join(",") : "";
      let series = kept[written];
      if (!series || series.itemLabels !== itemLabels || series.named !== named || !areSame(series.own, own)) {
        series = this.#spell(itemLabels, own, named);
        kept[written] = series;
      }
      if (series.value !== value) {
        series.value = value;
        if (typeof value === "object")
          series.bytes = Buffer.from(histogramLines(this.#family.name, series.labels, value));
        else series.valueText = String(value);
      }
      if (written === 0) output.write(this.#header);
      written++;
      if (typeof value === "object") output.write(series.bytes);
      else output.writeSeries(series.bytes, series.valueText);
    };

    for (let index = 0; index < items.length; index++) {
      const next = labelsOfItems[index];
      if (!next || next.repeats) continue;
      itemLabels = next;
      this.#family.read(items[index], emit);
    }
    // Series that have gone are forgotten.
    if (kept.length > written) kept.length = written;
  }

  #spell(itemLabels: ItemLabels, own: readonly LabelValue[], named: string): SpeltSeries {
    const labels = [itemLabels.text, ...labelPairs(this.#family.labels ?? [], own), named].filter(Boolean).join(",");
    return {
      itemLabels,
      own,
      named,
      labels,
      value: undefined,
      bytes: Buffer.from(seriesStart(this.#family.name, labels)),
      valueText: "",
    };
  }
}

/** Renders the families' series, followed by `ending`. */
export type Renderer = (snapshot: Snapshot, ending?: string) => Buffer;

export function createRenderer(families: readonly Family[], format: Format): Renderer {
  const itemsByScope = new Map<Scope<unknown>, ScopeItems>();
  const writers = families.map((family) => {
    const scopeItems = itemsByScope.get(family.scope) ?? new ScopeItems();
    itemsByScope.set(family.scope, scopeItems);
    return new FamilyWriter(family, scopeItems, format);
  });
  let lastSize = 0;

  return (snapshot, ending = "") => {
    for (const [scope, scopeItems] of itemsByScope) scopeItems.update(scope, snapshot);
    const output = new Output(lastSize);
    for (const writer of writers) writer.write(output);
    output.write(Buffer.from(ending));
    const body = output.finish();
    lastSize = body.length;
    return body;
  };
}
