// The spelling of the two exposition formats.
import type { Family, LabelValue } from "../catalog/family.ts";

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

/** `1.0` is how Python clients and Prometheus 3 spell a whole bound. */
export function boundText(bound: number): string {
  if (bound === Number.POSITIVE_INFINITY) return "+Inf";
  return Number.isInteger(bound) ? bound.toFixed(1) : String(bound);
}
