import { atEnd, type EngineTable } from "./table.ts";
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
  slotsSetting: { flags: ["--max-running-requests"] },
  cpuSettings: [{ flags: ["--device"], values: ["cpu"] }],
  prefixes: ["sglang:", "sglang_"],
  modelLabels: ["model_name"],
  rankLabels: ["dp_rank"],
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
    requestsAwaitingKv: ["num_decode_transfer_queue_reqs"],
  },
  otherQueues: [
    ["num_grammar_queue_reqs"],
    ["num_prefill_bootstrap_queue_reqs", "num_prefill_prealloc_queue_reqs"],
    ["num_decode_prealloc_queue_reqs"],
    ["num_decode_transfer_queue_reqs"],
  ],
  counters: {
    requests: ["num_requests"],
    promptTokens: [atEnd("prompt_tokens")],
    generatedTokens: [{ name: "realtime_tokens", where: ["mode", "decode"] }, atEnd("generation_tokens")],
    progress: ["realtime_tokens"],
    preemptions: ["num_retracted_requests"],
    // Every prompt token is looked up in the prefix cache.
    prefixQueryTokens: ["prompt_tokens"],
    prefixHitTokens: ["cached_tokens"],
    peerTransfers: ["kv_transfer_latency_ms_count"],
    peerTransferBytes: [{ name: "kv_transfer_total_mb_sum", scale: 1024 * 1024 }],
    peerTransferSeconds: [{ name: "kv_transfer_latency_ms_sum", scale: 0.001 }],
    peerTransferFailures: ["num_transfer_failed_reqs"],
    peerNotificationFailures: ["num_bootstrap_failed_reqs"],
  },
  latency: {
    queue: ["queue_time_seconds"],
    ttft: ["time_to_first_token_seconds"],
    tpot: ["inter_token_latency_seconds", "time_per_output_token_seconds"],
    e2e: ["e2e_request_latency_seconds"],
  },
};
