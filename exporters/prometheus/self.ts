import { Counter, Gauge, type OpenMetricsContentType, type PrometheusContentType, Registry } from "prom-client";
import { SELF_METRICS } from "../catalog/agent.ts";
import type { Format } from "./render.ts";

export const CONTENT_TYPES = {
  prometheus: Registry.PROMETHEUS_CONTENT_TYPE,
  openmetrics: Registry.OPENMETRICS_CONTENT_TYPE,
} as const;

/**
 * The agent's own process, which ends every scrape. prom-client's default set is not used: its event-loop monitor
 * wakes the process a hundred times a second.
 */
export function selfRegistry(format: Format): Registry<PrometheusContentType | OpenMetricsContentType> {
  const registry = new Registry<PrometheusContentType | OpenMetricsContentType>();
  registry.setContentType(CONTENT_TYPES[format]);
  for (const { name, type, help, read } of SELF_METRICS) {
    const collect = (): void => {
      metric.remove();
      try {
        metric.inc(read());
      } catch {
        // Out of file descriptors: no series, rather than no scrape.
      }
    };
    const options = { name, help, collect, registers: [registry] };
    const metric = type === "counter" ? new Counter(options) : new Gauge(options);
  }
  return registry;
}
