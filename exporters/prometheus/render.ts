// From one snapshot to the next the series are nearly always the same ones in the same order. So each one's name and
// labels are spelt once, kept by position, and spelt again only when another series turns up there.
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

interface Slot {
  row: Row;
  own: readonly LabelValue[];
  named: string;
  /** All three, spelt out. */
  labels: string;
  value?: number | HistogramValue;
  /** The series up to its value, or all of a histogram's lines. */
  bytes: Buffer;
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

    const emit: Emit = (reading, own = NO_LABELS, more = undefined) => {
      const value = typeof reading === "boolean" ? Number(reading) : reading;
      if (typeof value !== "object" && !Number.isFinite(value)) return;
      const named = more ? labelPairs(Object.keys(more), Object.values(more)).join(",") : "";
      let slot = slots[written];
      if (!slot || slot.row !== row || slot.named !== named || !areSame(slot.own, own)) {
        slot = slots[written] = this.#spell(row, own, named);
      }
      if (slot.value !== value) {
        slot.value = value;
        if (typeof value === "object") slot.bytes = Buffer.from(histogramLines(this.#family.name, slot.labels, value));
        else slot.valueText = String(value);
      }
      if (written++ === 0) output.write(this.#header);
      if (typeof value === "object") output.write(slot.bytes);
      else output.writeSeries(slot.bytes, slot.valueText);
    };

    for (let index = 0; index < items.length; index++) {
      const next = rows[index];
      if (!next || next.repeats) continue;
      row = next;
      this.#family.read(items[index], emit);
    }
    if (slots.length > written) slots.length = written;
  }

  #spell(row: Row, own: readonly LabelValue[], named: string): Slot {
    const labels = [row.text, ...labelPairs(this.#family.labels ?? [], own), named].filter(Boolean).join(",");
    return {
      row,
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
