import type { EngineTable, Names } from "./table.ts";

export function cacheConfig(label: string): Names {
  return [{ name: "cache_config_info", label }];
}

export const vllm: EngineTable = {
  engine: "vllm",
  title: "vLLM",
  programs: [
    {
      pattern: /^(?:vllm serve$|vllm\.entrypoints\.(?:cli\.main serve$|[\w.]*api_server )|VLLM::APIServer)/,
      port: { flags: ["--port"], defaults: [8000] },
    },
    { pattern: /^VLLM::/ },
  ],
  prefixes: ["vllm:", "vllm_"],
  // Triton's vLLM backend writes `model`.
  modelLabels: ["model_name", "model"],
  rankLabel: "engine",
  ranksShareCapacity: true,
  gauges: {
    kvUsage: ["kv_cache_usage_perc", "gpu_cache_usage_perc"],
    kvCapacityBlocks: cacheConfig("num_gpu_blocks"),
    kvBlockSizeTokens: cacheConfig("block_size"),
    kvCapacityTokens: cacheConfig("kv_cache_size_tokens"),
    stateBlockSize: cacheConfig("mamba_block_size"),
    connectorUse: ["external_prefix_cache_queries_total", "external_prefix_cache_queries"],
    requestsRunning: ["num_requests_running"],
    requestsWaiting: ["num_requests_waiting"],
  },
  counters: {
    requests: ["request_success"],
    promptTokens: ["prompt_tokens"],
    generatedTokens: ["generation_tokens"],
    preemptions: ["num_preemptions"],
    prefixQueryTokens: ["prefix_cache_queries", "gpu_prefix_cache_queries"],
    prefixHitTokens: ["prefix_cache_hits", "gpu_prefix_cache_hits"],
  },
  latency: {
    queue: ["request_queue_time_seconds", "time_in_queue_requests"],
    prefill: ["request_prefill_time_seconds"],
    decode: ["request_decode_time_seconds"],
    ttft: ["time_to_first_token_seconds"],
    tpot: ["inter_token_latency_seconds", "time_per_output_token_seconds"],
    e2e: ["e2e_request_latency_seconds"],
  },
};
