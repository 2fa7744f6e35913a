import { Counter, Gauge, type OpenMetricsContentType, type PrometheusContentType, Registry } from "prom-client";
import { SELF_METRICS } from "../catalog/agent.ts";
import type { Format } from "./text.ts";

export const CONTENT_TYPES = {
  prometheus: Registry.PROMETHEUS_CONTENT_TYPE,
  openmetrics: Registry.OPENMETRICS_CONTENT_TYPE,
} as const;

/** These figures change slowly, so frequent scrapes share one reading. It stays within the 5 s that one may be old. */
const REFRESH_MS = 3500;

/**
 * The agent's own process, which ends every scrape. prom-client's default set is not used: its event-loop monitor
 * wakes the process a hundred times a second.
 */
export function selfMetrics(format: Format): (now: number) => Promise<string> {
  const registry = new Registry<PrometheusContentType | OpenMetricsContentType>();
  registry.setContentType(CONTENT_TYPES[format]);
  for (const { name, type, help, read } of SELF_METRICS) {
    const collect = (): void => {
      metric.remove();
      try {
        metric.inc(read());
      } catch {
        // Reading the memory opens a file. When descriptors have run out, only this series is lost and not the scrape.
      }
    };
    const options = { name, help, collect, registers: [registry] };
    const metric = type === "counter" ? new Counter(options) : new Gauge(options);
  }
  let last: { at: number; text: Promise<string> } | undefined;
  return (now) => {
    if (!last || now - last.at >= REFRESH_MS) last = { at: now, text: registry.metrics() };
    return last.text;
  };
}
