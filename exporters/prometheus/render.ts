import type { Snapshot } from "../../agent/model/snapshot.ts";
import type { Emit, Family, HistogramValue, LabelValue, Scope } from "../catalog/family.ts";

export type Format = "prometheus" | "openmetrics";

const NEEDS_ESCAPE = /[\\"\n]/;

export function escapeLabelValue(value: string): string {
  return NEEDS_ESCAPE.test(value) ? value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n") : value;
}

/** `start` followed by `name="value"` for each value that is present. */
function labelText(start: string, names: readonly string[], values: readonly LabelValue[]): string {
  let text = start;
  for (let index = 0; index < names.length; index++) {
    const value = values[index];
    if (value !== undefined) text += `${text && ","}${names[index]}="${escapeLabelValue(value)}"`;
  }
  return text;
}

function header({ name, type, help }: Family, format: Format): string {
  if (format === "prometheus") {
    return `# HELP ${name} ${help.replaceAll("\\", "\\\\").replaceAll("\n", "\\n")}\n# TYPE ${name} ${type}\n`;
  }
  // OpenMetrics names a counter without `_total`, and has no counter whose series lacks it.
  const base = type === "counter" ? name.replace(/_total$/, "") : name;
  return `# HELP ${base} ${escapeLabelValue(help)}\n# TYPE ${base} ${type === "counter" && base === name ? "unknown" : type}\n`;
}

function line(name: string, labels: string, value: number): string {
  return labels ? `${name}{${labels}} ${value}\n` : `${name} ${value}\n`;
}

function histogramLines(name: string, labels: string, { bounds, counts, count, sum }: HistogramValue): string {
  const bucket = `${name}_bucket{${labels && `${labels},`}le="`;
  let text = "";
  // `1.0` is how Python clients and Prometheus 3 spell a whole bound.
  for (const [index, bound] of bounds.entries())
    text += `${bucket}${Number.isInteger(bound) ? bound.toFixed(1) : bound}"} ${counts[index]}\n`;
  text += `${bucket}+Inf"} ${count}\n${line(`${name}_count`, labels, count)}`;
  return sum === undefined ? text : text + line(`${name}_sum`, labels, sum);
}

/** Items by their label text, which also rules out duplicate series. */
function rowsOf(scope: Scope<unknown>, snapshot: Snapshot): Map<string, unknown> {
  const rows = new Map<string, unknown>();
  for (const item of scope.items(snapshot)) {
    const labels = labelText("", scope.labels, scope.values(item, snapshot));
    if (!rows.has(labels)) rows.set(labels, item);
  }
  return rows;
}

/** The families' series, without OpenMetrics' closing line. A family that has none is left out whole. */
export function renderFamilies(families: readonly Family[], snapshot: Snapshot, format: Format): string {
  const rowsByScope = new Map<Scope<unknown>, Map<string, unknown>>();
  let text = "";
  for (const family of families) {
    const rows = rowsByScope.get(family.scope) ?? rowsOf(family.scope, snapshot);
    rowsByScope.set(family.scope, rows);
    let series = "";
    let rowLabels = "";
    const emit: Emit = (value, own, named) => {
      if (value === undefined || (typeof value === "number" && !Number.isFinite(value))) return;
      let labels = own ? labelText(rowLabels, family.labels ?? [], own) : rowLabels;
      if (named) labels = labelText(labels, Object.keys(named), Object.values(named));
      series +=
        typeof value === "object"
          ? histogramLines(family.name, labels, value)
          : line(family.name, labels, Number(value));
    };
    for (const [labels, item] of rows) {
      rowLabels = labels;
      family.read(item, emit);
    }
    if (series) text += header(family, format) + series;
  }
  return text;
}
