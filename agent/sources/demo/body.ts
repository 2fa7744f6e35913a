import type { PlainSeries } from "../../model/endpoint.ts";
import { type EngineReading, type Histogram, STAGES, type Stage } from "../../model/engine.ts";

const STAGE_NAMES: Record<Stage, string> = {
  queue: "request_queue_time_seconds",
  prefill: "request_prefill_time_seconds",
  decode: "request_decode_time_seconds",
  ttft: "time_to_first_token_seconds",
  tpot: "inter_token_latency_seconds",
  e2e: "e2e_request_latency_seconds",
};

function family(name: string, type: string, lines: readonly string[]): string {
  return `# HELP ${name} Demo data.\n# TYPE ${name} ${type}\n${lines.join("\n")}\n`;
}

function histogramFamily(name: string, labels: string, { bounds, counts, count, sum = 0 }: Histogram): string {
  return family(name, "histogram", [
    ...bounds.map((bound, bucket) => `${name}_bucket{${labels},le="${bound}"} ${counts[bucket]}`),
    `${name}_bucket{${labels},le="+Inf"} ${count}`,
    `${name}_count{${labels}} ${count}`,
    `${name}_sum{${labels}} ${sum}`,
  ]);
}

/** Each series is a family of its own. */
export function plainBody(series: readonly PlainSeries[]): string {
  return series.map(({ name, kind, value }) => family(name.replace(/\{.*/, ""), kind, [`${name} ${value}`])).join("");
}

/** A reading in its engine's own names. */
export function engineBody(reading: EngineReading): string {
  const { counters, latency } = reading;
  const vllm = reading.engine === "vllm";
  const prefix = vllm ? "vllm:" : "furiosa_llm_";
  const labels = `engine="${reading.rank}",model_name="${reading.model}"`;
  const one = (kind: PlainSeries["kind"], name: string, value = 0, own = labels): PlainSeries => ({
    name: `${prefix}${name}{${own}}`,
    kind,
    value,
  });
  const cache = `block_size="${reading.kvBlockSizeTokens}",engine="0",num_gpu_blocks="${reading.kvCapacityBlocks}"`;
  const plain = plainBody([
    one("gauge", "cache_config_info", 1, cache),
    one("gauge", vllm ? "kv_cache_usage_perc" : "kv_cache_usage_percent", reading.kvUsage),
    one("gauge", "num_requests_running", reading.requestsRunning),
    one("gauge", "num_requests_waiting", reading.requestsWaiting),
    one("counter", "request_success_total", counters.requests),
    one("counter", "prompt_tokens_total", counters.promptTokens),
    one("counter", "generation_tokens_total", counters.generatedTokens),
    one("counter", "num_preemptions_total", counters.preemptions),
    one("counter", "prefix_cache_queries_total", counters.prefixQueryTokens),
    one("counter", "prefix_cache_hits_total", counters.prefixHitTokens),
  ]);
  const histograms = STAGES.map((stage) => {
    const histogram = latency?.[stage];
    return histogram ? histogramFamily(prefix + STAGE_NAMES[stage], labels, histogram) : "";
  });
  return plain + histograms.join("");
}

/** KVBM writes `d` for both a device and a disk. */
const TIER_LETTERS = { device: "d", host: "h", disk: "d", remote: "o" };

export function blockManagerBody({ counters, kvTransfers = [] }: EngineReading): string {
  const one = (name: string, value = 0): PlainSeries => ({ name: `kvbm_${name}`, kind: "counter", value });
  return plainBody([
    one("matched_tokens", counters.matchedTokens),
    one("offload_requests", counters.offloadRequests),
    one("onboard_requests", counters.onboardRequests),
    ...kvTransfers.map(({ from, to, blocks }) =>
      one(`${to === "device" ? "onboard" : "offload"}_blocks_${TIER_LETTERS[from]}2${TIER_LETTERS[to]}`, blocks),
    ),
  ]);
}
