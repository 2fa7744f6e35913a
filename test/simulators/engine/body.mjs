// A scrape with the names, labels and size of vLLM's: about 60 KB and 660 lines.
const TOKENS_PER_REQUEST = 100;
const PROMPT_TOKENS_PER_REQUEST = 400;
const STARTED = "1.7e+09";

const SECONDS = [
  0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 60, 120, 240, 480, 960, 1920, 7680,
];
const SIZES = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 20000];

/** Python prints every number as a float. */
const float = (value) => (Number.isInteger(value) ? `${value}.0` : String(value));

function family(name, type, lines) {
  return `# HELP ${name} A simulated ${type}, standing in for the engine's own.\n# TYPE ${name} ${type}\n${lines.join("\n")}\n`;
}

/** `state` has the settings of `DEFAULTS` in `server.mjs`, and `generatedTokens`. */
export function vllmBody(state) {
  const labels = `engine="0",model_name=${JSON.stringify(state.model)}`;
  const line = (name, value, more = "") => `vllm:${name}{${labels}${more}} ${value}`;
  const gauge = (name, value, more) => family(`vllm:${name}`, "gauge", [line(name, value, more)]);
  const created = (name) => gauge(`${name}_created`, STARTED);
  const counter = (name, value, more) =>
    family(`vllm:${name}_total`, "counter", [line(`${name}_total`, float(value), more)]) + created(name);
  // Every observation has the same value.
  const histogram = (name, bounds, count, value) =>
    family(`vllm:${name}`, "histogram", [
      ...bounds.map((bound) => line(`${name}_bucket`, float(value <= bound ? count : 0), `,le="${float(bound)}"`)),
      line(`${name}_bucket`, float(count), ',le="+Inf"'),
      line(`${name}_count`, float(count)),
      line(`${name}_sum`, float(count * value)),
    ]) + created(name);

  const tokens = Math.floor(state.generatedTokens);
  const requests = Math.floor(tokens / TOKENS_PER_REQUEST);
  const promptTokens = requests * PROMPT_TOKENS_PER_REQUEST;
  const decodeSeconds = state.tpotSeconds * TOKENS_PER_REQUEST;
  return [
    family("process_open_fds", "gauge", ["process_open_fds 38.0"]),
    gauge("num_requests_running", float(state.running)),
    gauge("num_requests_waiting", float(state.waiting)),
    gauge("kv_cache_usage_perc", float(state.kvUsage)),
    gauge("cache_config_info", "1.0", ',block_size="16",num_cpu_blocks="None",num_gpu_blocks="10000"'),
    counter("prefix_cache_queries", promptTokens),
    counter("prefix_cache_hits", promptTokens / 4),
    counter("num_preemptions", state.preemptions),
    counter("prompt_tokens", promptTokens),
    counter("generation_tokens", tokens),
    counter("request_success", requests, ',finished_reason="stop"'),
    histogram("time_to_first_token_seconds", SECONDS, requests, state.ttftSeconds),
    histogram("inter_token_latency_seconds", SECONDS, tokens, state.tpotSeconds),
    histogram("e2e_request_latency_seconds", SECONDS, requests, state.ttftSeconds + decodeSeconds),
    histogram("request_queue_time_seconds", SECONDS, requests, state.ttftSeconds / 4),
    histogram("request_prefill_time_seconds", SECONDS, requests, state.ttftSeconds * 0.75),
    histogram("request_decode_time_seconds", SECONDS, requests, decodeSeconds),
    histogram("request_inference_time_seconds", SECONDS, requests, decodeSeconds),
    ...Array.from({ length: 14 }, (_, index) => histogram(`request_simulated_${index}_tokens`, SIZES, requests, 100)),
    ...Array.from({ length: 16 }, (_, index) => counter(`simulated_${index}_events`, requests)),
  ].join("");
}
