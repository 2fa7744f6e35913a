import fc from "fast-check";
import type { EndpointSample } from "../../agent/model/endpoint.ts";

const name = fc.constantFrom(
  "x",
  "x_total",
  "x_bucket",
  "x_sum",
  "x_count",
  "x_info",
  "x_created",
  "x_count_sum",
  ...["kv_cache_usage_perc", "cache_config_info", "generation_tokens_total"].map((one) => `vllm:${one}`),
  ...["bucket", "sum", "count"].map((part) => `vllm:time_to_first_token_seconds_${part}`),
  "sglang:num_used_tokens",
  "sglang:page_size",
  "sglang_max_total_num_tokens",
  "dynamo_component_total_blocks",
);
const number = fc.constantFrom("0", "1", "0.5", "-1", "1e308", "1e-320", "1e999", "inf", "+Inf", "NaN", "7.0");
const label = fc
  .tuple(
    fc.constantFrom(
      "le",
      "quantile",
      "endpoint",
      "exported_endpoint",
      "__name__",
      "engine",
      "model_name",
      "block_size",
      "num_gpu_blocks",
    ),
    fc.oneof(number, fc.constantFrom("", "None", "\\n", '\\"', "\\d", "\xff", "\xfe", "\xc3\xa9", "a\rb")),
  )
  .map(([key, value]) => `${key}="${value}"`);
const type = fc.constantFrom("counter", "gauge", "histogram", "summary", "info", "stateset", "unknown", "nonsense");
const bytes = fc.uint8Array({ maxLength: 12 }).map((array) => Buffer.from(array).toString("latin1"));
const series = fc.tuple(name, fc.array(label, { maxLength: 3 }), number).map(([a, b, c]) => `${a}{${b}} ${c}`);

/** Bodies in which engine names, odd numbers, clashing types and stray bytes meet. */
export const messyBody = fc
  .array(
    fc.oneof(
      { weight: 6, arbitrary: series },
      { weight: 2, arbitrary: fc.tuple(name, type).map(([a, b]) => `# TYPE ${a} ${b}`) },
      fc.tuple(name, fc.oneof(bytes, label)).map(([a, b]) => `# HELP ${a} ${b}\\`),
      fc.tuple(series, fc.nat(40), bytes).map(([line, cut, junk]) => line.slice(0, cut) + junk + line.slice(cut)),
    ),
    { maxLength: 40, size: "max" },
  )
  .map((lines) => Buffer.from(lines.join("\n"), "latin1"));

/** Endpoints `host:1`, `host:2`, … that gave these bodies. */
export function samplesOf(bodies: (string | Buffer)[]): EndpointSample[] {
  return bodies.map((body, index) => ({
    endpoint: {
      endpoint: `host:${index + 1}`,
      url: `http://host:${index + 1}/metrics`,
      origin: "configured",
      up: true,
      at: 0,
    },
    engines: [],
    body: Buffer.from(body),
  }));
}
