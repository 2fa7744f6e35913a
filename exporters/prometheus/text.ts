// The spelling of the two exposition formats.
import type { Family, HistogramValue, LabelValue } from "../catalog/family.ts";

export type Format = "prometheus" | "openmetrics";

export function escapeLabelValue(value: string): string {
  return value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
}

/** `name="value"` for each value that is present. */
export function labelPairs(names: readonly string[], values: readonly LabelValue[]): string[] {
  return names.flatMap((name, index) => {
    const value = values[index];
    return value === undefined ? [] : [`${name}="${escapeLabelValue(value)}"`];
  });
}

export function header({ name, type, help }: Family, format: Format): string {
  if (format === "prometheus") {
    return `# HELP ${name} ${help.replaceAll("\\", "\\\\").replaceAll("\n", "\\n")}\n# TYPE ${name} ${type}\n`;
  }
  // OpenMetrics names a counter without `_total`, and has no counter whose series lacks it.
  const base = type === "counter" ? name.replace(/_total$/, "") : name;
  return `# HELP ${base} ${escapeLabelValue(help)}\n# TYPE ${base} ${type === "counter" && base === name ? "unknown" : type}\n`;
}

/** A series up to its value. */
export function seriesStart(name: string, labels: string): string {
  return labels ? `${name}{${labels}} ` : `${name} `;
}

export function histogramLines(name: string, labels: string, { bounds, counts, count, sum }: HistogramValue): string {
  const bucket = `${name}_bucket{${labels && `${labels},`}le="`;
  // `1.0` is how Python clients and Prometheus 3 spell a whole bound.
  const lines = bounds.map(
    (bound, index) => `${bucket}${Number.isInteger(bound) ? bound.toFixed(1) : bound}"} ${counts[index]}\n`,
  );
  lines.push(`${bucket}+Inf"} ${count}\n`, `${seriesStart(`${name}_count`, labels)}${count}\n`);
  if (Number.isFinite(sum)) lines.push(`${seriesStart(`${name}_sum`, labels)}${sum}\n`);
  return lines.join("");
}
