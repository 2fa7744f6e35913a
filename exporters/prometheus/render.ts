// From one snapshot to the next the series are nearly always the same ones in the same order. So each one's name and
// labels are spelt once, kept by position, and spelt again only when another series turns up there.
import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { Emit, Family, HistogramValue, LabelValue, Scope } from "../catalog/family.ts";
import { Output } from "./output.ts";
import { boundText, type Format, header, labelPairs } from "./text.ts";

const NO_LABELS: readonly LabelValue[] = [];

function areSame(a: readonly LabelValue[], b: readonly LabelValue[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

interface Row {
  values: readonly LabelValue[];
  text: string;
  /** An earlier item has the same labels, so this one would be a duplicate series. */
  repeats: boolean;
}

/** A scope's items in the current snapshot, and their labels. */
class Rows {
  items: readonly unknown[] = [];
  readonly rows: Row[] = [];

  update(scope: Scope<unknown>, snapshot: Snapshot): void {
    const { rows } = this;
    this.items = scope.items(snapshot);
    let changed = false;
    this.items.forEach((item, index) => {
      const values = scope.values(item, snapshot);
      const known = rows[index];
      if (known && areSame(known.values, values)) return;
      rows[index] = { values, text: labelPairs(scope.labels, values).join(","), repeats: false };
      changed = true;
    });
    rows.length = this.items.length;
    if (!changed) return;
    const seen = new Set<string>();
    for (const row of rows) row.repeats = seen.size === seen.add(row.text).size;
  }
}

/** The end of a series' name, or for a histogram's bucket its bound. */
type Part = "" | "_count" | "_sum" | number;

interface Slot {
  row: Row;
  own: readonly LabelValue[];
  named: string;
  part: Part;
  start: Buffer;
  value: number;
  valueText: string;
}

class FamilyWriter {
  readonly #family: Family;
  readonly #rows: Rows;
  readonly #header: Buffer;
  readonly #slots: Slot[] = [];

  constructor(family: Family, rows: Rows, format: Format) {
    this.#family = family;
    this.#rows = rows;
    this.#header = Buffer.from(header(family, format));
  }

  /** A family without series is left out whole. */
  write(output: Output): void {
    const { items, rows } = this.#rows;
    const slots = this.#slots;
    let written = 0;
    let row: Row;

    const series = (value: number, own: readonly LabelValue[], named: string, part: Part): void => {
      if (!Number.isFinite(value)) return;
      let slot = slots[written];
      if (!slot || slot.row !== row || slot.part !== part || slot.named !== named || !areSame(slot.own, own)) {
        slot = slots[written] = this.#spell(row, own, named, part);
      }
      if (slot.value !== value) {
        slot.value = value;
        slot.valueText = String(value);
      }
      if (written++ === 0) output.write(this.#header);
      output.writeSeries(slot.start, slot.valueText);
    };
    const histogram = ({ bounds, counts, count, sum }: HistogramValue, own: readonly LabelValue[]): void => {
      for (let index = 0; index < bounds.length; index++)
        series(counts[index] ?? Number.NaN, own, "", bounds[index] ?? 0);
      series(count, own, "", Number.POSITIVE_INFINITY);
      series(count, own, "", "_count");
      if (sum !== undefined) series(sum, own, "", "_sum");
    };
    const emit: Emit = (value, own = NO_LABELS, named = undefined) => {
      if (typeof value === "object") histogram(value, own);
      else if (value !== undefined)
        series(Number(value), own, named ? labelPairs(Object.keys(named), Object.values(named)).join(",") : "", "");
    };

    for (let index = 0; index < items.length; index++) {
      const next = rows[index];
      if (!next || next.repeats) continue;
      row = next;
      this.#family.read(items[index], emit);
    }
    if (slots.length > written) slots.length = written;
  }

  #spell(row: Row, own: readonly LabelValue[], named: string, part: Part): Slot {
    const { name, labels = [] } = this.#family;
    const [suffix, bound] = typeof part === "number" ? ["_bucket", `le="${boundText(part)}"`] : [part, ""];
    const text = [row.text, ...labelPairs(labels, own), named, bound].filter(Boolean).join(",");
    return {
      row,
      own,
      named,
      part,
      start: Buffer.from(`${name}${suffix}${text && `{${text}}`} `),
      value: Number.NaN,
      valueText: "",
    };
  }
}

/** Renders the families' series, followed by `ending`. */
export type Renderer = (snapshot: Snapshot, ending?: string) => Buffer;

export function createRenderer(families: readonly Family[], format: Format): Renderer {
  const rowsByScope = new Map<Scope<unknown>, Rows>();
  const writers = families.map((family) => {
    const rows = rowsByScope.get(family.scope) ?? new Rows();
    rowsByScope.set(family.scope, rows);
    return new FamilyWriter(family, rows, format);
  });
  let lastSize = 0;

  return (snapshot, ending = "") => {
    for (const [scope, rows] of rowsByScope) rows.update(scope, snapshot);
    const output = new Output(lastSize);
    for (const writer of writers) writer.write(output);
    output.write(Buffer.from(ending));
    const body = output.finish();
    lastSize = body.length;
    return body;
  };
}
