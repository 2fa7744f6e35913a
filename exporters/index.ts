// What `import … from "accelens"` gives: the agent's library, and the metrics, which stand one floor above it.
import type { Snapshot } from "../agent/index.ts";
import { catalog as families } from "./catalog/index.ts";
import { createRenderer } from "./prometheus/render.ts";

export * from "../agent/index.ts";

export interface MetricOptions {
  /** Adds the series for each PID, as `--per-process` does. */
  perProcess?: boolean;
}

/** One metric, as docs/metrics.md lists it. */
export interface Metric {
  name: string;
  type: "gauge" | "counter" | "histogram";
  unit?: string;
  help: string;
  labels: string[];
}

/** Every metric that `renderMetrics` can write. */
export function catalog({ perProcess = false }: MetricOptions = {}): Metric[] {
  return families({ perProcess }).map(({ name, type, unit, help, scope, labels = [] }) => ({
    name,
    type,
    unit,
    help,
    labels: [...scope.labels, ...labels],
  }));
}

/** A snapshot in Prometheus's text format. */
export function renderMetrics(snapshot: Snapshot, { perProcess = false }: MetricOptions = {}): string {
  return createRenderer(families({ perProcess }), "prometheus")(snapshot).toString();
}
