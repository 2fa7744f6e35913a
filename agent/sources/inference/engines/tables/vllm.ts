import type { EngineTable, Names } from "./table.ts";

export function cacheConfig(label: string): Names {
  return [{ name: "cache_config_info", label }];
}

export const vllm: EngineTable = {
  engine: "vllm",
  title: "vLLM",
  programs: [
    {
      pattern: /^(?:vllm(?:-rs)? serve$|vllm\.entrypoints\.(?:cli\.main serve$|[\w.]*api_server )|VLLM::APIServer)/,
      port: { flags: ["--port"], defaults: [8000], enable: "start vLLM without --disable-log-stats" },
    },
    { pattern: /^(?:VLLM::|vllm-rs frontend$)/ },
  ],
  slotsSetting: { flags: ["--max-num-seqs"], isPerRank: true },
  cpuSettings: [{ flags: ["--device"], values: ["cpu"] }],
  prefixes: ["vllm:", "vllm_"],
  imitated: 1,
  // Triton's vLLM backend writes `model`.
  modelLabels: ["model_name", "model"],
  rankLabels: ["engine"],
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
    requestsAwaitingKv: [{ name: "num_requests_waiting_by_reason", where: ["reason", "deferred"] }],
    awake: [{ name: "engine_sleep_state", where: ["sleep_state", "awake"] }],
  },
  otherQueues: [["num_requests_swapped"]],
  counters: {
    requests: ["request_success"],
    promptTokens: ["prompt_tokens"],
    generatedTokens: ["generation_tokens"],
    preemptions: ["num_preemptions"],
    prefixQueryTokens: ["prefix_cache_queries", { name: "gpu_prefix_cache_queries", mayCountBlocks: true }],
    prefixHitTokens: ["prefix_cache_hits", { name: "gpu_prefix_cache_hits", mayCountBlocks: true }],
    peerTransfers: ["nixl_xfer_time_seconds_count", "nixl_bytes_transferred_count"],
    peerTransferBytes: ["nixl_bytes_transferred_sum"],
    peerTransferSeconds: ["nixl_xfer_time_seconds_sum"],
    peerTransferFailures: ["nixl_num_failed_transfers"],
    peerNotificationFailures: ["nixl_num_failed_notifications"],
    peerExpiredRequests: ["nixl_num_kv_expired_reqs"],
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
