import type { Board } from "./board.ts";
import { lines, type Panel, stat, table } from "./panels.ts";
import { rate, selectorFor } from "./query.ts";

const m = selectorFor("instance", "model", "endpoint");
const ENGINE = "instance, endpoint, engine, model, rank";
const ENGINE_LEGEND = "{{instance}} {{endpoint}}";

const perEndpoint = (family: string): string => `sum by (instance, endpoint) (${rate(m(family))})`;
const watts = perEndpoint("engine_energy_joules_total");
const tokens = perEndpoint("engine_generated_tokens_total");
const hits = perEndpoint("kv_prefix_hit_tokens_total");
const lookups = perEndpoint("kv_prefix_query_tokens_total");

/** Over the engines that report both parts, and absent while the divisor is zero. */
function ratio(part: string, whole: string): string {
  return `sum(${part} and ${whole}) / (sum(${whole} and ${part}) > 0)`;
}

/** Kinds of engine stay apart, because their buckets differ. */
function latency(stage: string, title: string, description: string): Panel {
  const buckets = `${rate(m("engine_latency_seconds_bucket", `stage="${stage}"`))} * on (${ENGINE}) group_left (role) ${m("engine_info")}`;
  const quantile = (q: number): string => `histogram_quantile(${q}, sum by (le, engine, role) (${buckets})) >= 0`;
  return lines(
    { title, description, unit: "s" },
    { "p95 {{engine}} {{role}}": quantile(0.95), "p50 {{engine}} {{role}}": quantile(0.5) },
  );
}

export const inference: Board = {
  name: "inference",
  title: "Inference and KV cache",
  description: "What the engines do with their devices: KV blocks, queues, latency and the energy of a token.",
  variables: [
    { label: "instance", from: "accel_engine_info" },
    { label: "model", from: selectorFor("instance")("engine_info") },
    { label: "endpoint", from: selectorFor("instance", "model")("engine_info") },
  ],
  rows: {
    Now: [
      stat({ title: "Generated tokens/s", unit: "short", description: "Over all selected engines." }, `sum(${tokens})`),
      stat(
        {
          title: "Joules per token",
          unit: "joule",
          description: "Device energy for each generated token, over the engines tied to a device.",
        },
        ratio(watts, tokens),
      ),
      stat(
        { title: "Fullest KV cache", unit: "percentunit", description: "Near 100%, requests wait or are preempted." },
        `max(${m("kv_usage_ratio")})`,
      ),
      stat(
        { title: "Running", unit: "none", description: "Requests being served." },
        `sum(${m("engine_requests_running")})`,
      ),
      stat(
        { title: "Waiting", unit: "none", alarm: "orange", description: "Requests in a queue." },
        `sum(${m("engine_requests_waiting")})`,
      ),
      stat(
        { title: "Prefix hits", unit: "percentunit", description: "Prompt tokens that were already cached." },
        ratio(hits, lookups),
      ),
      table(
        {
          title: "Engines and their devices",
          unit: "none",
          width: 24,
          columns: ["instance", "endpoint", "engine", "model", "role", "namespace", "pod", "device"],
          description: "An engine without a device could not be tied to one.",
        },
        `${m("engine_device_info")} * on (${ENGINE}) group_left (role) ${m("engine_info")} or on (${ENGINE}) ${m("engine_info")}`,
      ),
    ],
    "KV cache": [
      lines(
        {
          title: "KV cache against device memory",
          unit: "percentunit",
          width: 12,
          description:
            "Device memory always looks full, because the engine takes it up front. The KV line is the real use.",
        },
        {
          [`KV ${ENGINE_LEGEND}`]: `max by (instance, endpoint) (${m("kv_usage_ratio")})`,
          "memory {{instance}} {{device}}": `${m("memory_used_bytes")} / ${m("memory_total_bytes")} and on (instance, uuid) ${m("engine_device_info")}`,
        },
      ),
      lines(
        { title: "KV blocks", unit: "short", width: 12, description: "In use, and the capacity on the device." },
        {
          [`used ${ENGINE_LEGEND}`]: `sum by (instance, endpoint) (${m("kv_used_blocks")})`,
          [`capacity ${ENGINE_LEGEND}`]: `sum by (instance, endpoint) (${m("kv_capacity_blocks")})`,
        },
      ),
      lines(
        {
          title: "Blocks between tiers",
          unit: "suffix: blocks/s",
          description: "Offloading leaves the device, and onboarding returns to it.",
        },
        {
          "{{from}} → {{to}}": `sum by (from, to) (${rate(m("kv_transfer_blocks_total"))})`,
        },
      ),
      lines(
        { title: "Prefix hit rate", unit: "percentunit", description: "Hits against look-ups, in tokens." },
        { [ENGINE_LEGEND]: `${hits} / (${lookups} > 0)` },
      ),
      lines(
        {
          title: "Preemptions",
          unit: "reqps",
          description: "Requests set aside for lack of KV blocks; their work is done again.",
        },
        { [ENGINE_LEGEND]: perEndpoint("engine_preemptions_total") },
      ),
    ],
    "Load and cost": [
      lines(
        { title: "Queues", unit: "none", description: "Running and waiting requests." },
        {
          [`running ${ENGINE_LEGEND}`]: `sum by (instance, endpoint) (${m("engine_requests_running")})`,
          [`waiting ${ENGINE_LEGEND}`]: `sum by (instance, endpoint) (${m("engine_requests_waiting")})`,
        },
      ),
      lines(
        { title: "Tokens", unit: "suffix: tokens/s", description: "Prompt and generated tokens by model." },
        {
          "generated {{model}}": `sum by (model) (${rate(m("engine_generated_tokens_total"))})`,
          "prompt {{model}}": `sum by (model) (${rate(m("engine_prompt_tokens_total"))})`,
        },
      ),
      lines(
        {
          title: "Joules per token by engine",
          unit: "joule",
          description: "For each generated token. A prefill worker generates few, so its figure is high.",
        },
        { [ENGINE_LEGEND]: `${watts} / (${tokens} > 0)` },
      ),
    ],
    "Latency by stage and role": [
      latency("queue", "Queue", "From arrival until the request is first scheduled."),
      latency("prefill", "Prefill", "Reading the prompt."),
      latency("decode", "Decode", "Generating the whole reply."),
      latency("ttft", "Time to first token", "Queue and prefill together."),
      latency("tpot", "Time per output token", "Between two tokens of a reply."),
      latency("e2e", "End to end", "From arrival to the last token."),
    ],
  },
};
