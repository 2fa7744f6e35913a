import type { EngineTable } from "./table.ts";
import { cacheConfig } from "./vllm.ts";

export const sglang: EngineTable = {
  engine: "sglang",
  title: "SGLang",
  programs: [
    {
      pattern: /^(?:sglang serve$|sglang\.launch_server )/,
      port: { flags: ["--port"], defaults: [30000], enable: "start SGLang with --enable-metrics" },
    },
    { pattern: /^sglang::/ },
  ],
  prefixes: ["sglang:", "sglang_"],
  modelLabels: ["model_name"],
  rankLabel: "dp_rank",
  replicaLabels: ["tp_rank", "pp_rank", "moe_ep_rank"],
  totalLabel: "priority",
  role: { label: "engine_type", values: { unified: "both", prefill: "prefill", decode: "decode" } },
  gauges: {
    kvUsage: ["token_usage"],
    kvUsedTokens: ["num_used_tokens", "kv_used_tokens"],
    kvCapacityTokens: ["max_total_num_tokens"],
    kvCapacityBlocks: ["num_pages", ...cacheConfig("num_pages")],
    kvBlockSizeTokens: ["page_size", ...cacheConfig("page_size")],
    requestsRunning: ["num_running_reqs"],
    requestsWaiting: ["num_queue_reqs"],
  },
  counters: {
    requests: ["num_requests"],
    promptTokens: ["prompt_tokens"],
    generatedTokens: ["generation_tokens"],
    preemptions: ["num_retracted_requests"],
    // Every prompt token is looked up in the prefix cache.
    prefixQueryTokens: ["prompt_tokens"],
    prefixHitTokens: ["cached_tokens"],
  },
  latency: {
    queue: ["queue_time_seconds"],
    ttft: ["time_to_first_token_seconds"],
    tpot: ["inter_token_latency_seconds", "time_per_output_token_seconds"],
    e2e: ["e2e_request_latency_seconds"],
  },
};
