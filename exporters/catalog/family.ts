import type { Snapshot } from "../../agent/model/snapshot.ts";

/** `undefined` leaves the label out; `""` writes it empty. */
export type LabelValue = string | undefined;

/** A kind of thing that has series, such as a device. Its label text is built once for all its families. */
export interface Scope<T> {
  labels: readonly string[];
  items(snapshot: Snapshot): readonly T[];
  /** In the order of `labels`. Of items with equal values only the first is written. */
  values(item: T, snapshot: Snapshot): readonly LabelValue[];
}

export interface HistogramValue {
  bounds: readonly number[];
  counts: readonly number[];
  count: number;
  sum?: number;
}

/** An absent or non-finite value writes no series. */
export type Value = number | boolean | HistogramValue | undefined;

/** Writes one series, with values for the family's own labels, and any whose names are not known in advance. */
export type Emit = (value: Value, labels?: readonly LabelValue[], named?: Readonly<Record<string, string>>) => void;

export interface Family<T = unknown> {
  /** The whole name, `_total` included. */
  name: string;
  type: "gauge" | "counter" | "histogram";
  /** For the docs and dashboards: `ratio`, `bytes`, `seconds`, … */
  unit?: string;
  help: string;
  scope: Scope<T>;
  /** Beside those of the scope. */
  labels?: readonly string[];
  read(item: T, emit: Emit): void;
}

/** Binds families to their scope. */
export function familiesOf<T>(scope: Scope<T>, families: readonly Omit<Family<T>, "scope">[]): Family[] {
  return families.map((family) => ({ ...family, scope }));
}

/** Writes one series for each key of `values`, with the key as the family's one own label. */
export function emitEach(values: Readonly<Record<string, Value>> | undefined, emit: Emit): void {
  for (const key in values) emit(values[key], [key]);
}
