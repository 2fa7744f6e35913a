import type { Tenant } from "../../model/demo.ts";
import type { EndpointSample, PlainSeries } from "../../model/endpoint.ts";
import type { EngineReading } from "../../model/engine.ts";
import { blockManagerBody, engineBody, plainBody } from "./body.ts";
import { blockManagerAt, engineAt } from "./engine.ts";
import { overloaded } from "./sickness.ts";
import { rounded } from "./signal.ts";

/** What a tenant's metrics ports would answer. */
export function endpointsAt(
  { job, pod, address, pid }: Tenant,
  seconds: number,
  at: number,
  isSick = false,
): EndpointSample[] {
  const sample = (
    port: number,
    print: () => string,
    engines: EngineReading[],
    series?: PlainSeries[],
  ): EndpointSample => ({
    endpoint: {
      endpoint: `${address}:${port}`,
      url: `http://${address}:${port}/metrics`,
      origin: "discovered",
      up: true,
      at,
      pid,
      namespace: pod.namespace,
      pod: pod.name,
      malformedLines: 0,
      series,
    },
    engines,
    // Few rounds' bodies are ever asked for.
    get body() {
      return Buffer.from(print());
    },
  });
  const samples: EndpointSample[] = [];
  if (job.serving) {
    const healthy = engineAt(job.serving, seconds);
    const engine = isSick ? overloaded(healthy) : healthy;
    samples.push(sample(8000, () => engineBody(engine), [engine]));
  }
  if (job.serving?.overflows) {
    const manager = blockManagerAt(job.serving, seconds);
    samples.push(sample(6880, () => blockManagerBody(manager), [manager]));
  }
  if (job.series) {
    const series = job.series.map(({ name, kind, signal }) => ({
      name,
      kind,
      value: kind === "counter" ? Math.floor(signal.total(seconds)) : rounded(signal.at(seconds)),
    }));
    samples.push(sample(9200, () => plainBody(series), [], series));
  }
  return samples;
}
