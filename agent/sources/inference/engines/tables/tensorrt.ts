import { atEnd, type EngineTable, type Names } from "./table.ts";

export const TRTLLM_PATH = "/prometheus/metrics";

export const trtllm: EngineTable = {
  engine: "trtllm",
  title: "TensorRT-LLM",
  programs: [
    {
      pattern: /^(?:trtllm-serve|tensorrt_llm\.commands\.serve) /,
      // Its /metrics is JSON, and reading that takes the statistics away from whoever else wants them.
      port: {
        flags: ["--port"],
        defaults: [8000],
        path: TRTLLM_PATH,
        enable: "set return_perf_metrics: true in the options file of trtllm-serve",
      },
    },
  ],
  slotsSetting: { flags: ["--max-batch-size"], isPerRank: true },
  isSilentAtFirst: true,
  enableGauges: "set enable_iter_perf_stats: true in the options file of trtllm-serve",
  prefixes: ["trtllm_", "trtllm:"],
  modelLabels: ["model_name"],
  rankLabels: ["dp_rank"],
  gauges: {
    kvUsage: ["kv_cache_utilization"],
    kvUsedBlocks: ["kv_cache_used_blocks"],
    kvCapacityBlocks: ["kv_cache_max_blocks"],
    kvBlockSizeTokens: ["kv_cache_tokens_per_block"],
    requestsRunning: ["num_requests_running"],
    requestsWaiting: ["num_requests_waiting"],
    slots: ["max_num_active_requests"],
  },
  counters: {
    requests: ["request_success"],
    promptTokens: [atEnd("prompt_tokens")],
    generatedTokens: [atEnd("generation_tokens")],
    prefixQueryTokens: ["prompt_tokens"],
    prefixHitTokens: ["prompt_cached_tokens"],
  },
  latency: {
    queue: ["request_queue_time_seconds"],
    prefill: ["request_prefill_time_seconds"],
    decode: ["request_decode_time_seconds"],
    ttft: ["time_to_first_token_seconds"],
    tpot: ["time_per_output_token_seconds"],
    e2e: ["e2e_request_latency_seconds"],
  },
};

export const trtllmUnprefixed: EngineTable = {
  ...trtllm,
  title: "TensorRT-LLM without a prefix",
  programs: [],
  // The releases that write no prefix have no gauges of their queue, whatever their options say.
  enableGauges: undefined,
  prefixes: [""],
  signature: { labels: ["model_name", "engine_type"] },
  imitated: 2,
};

function blocks(type: string): Names {
  return [{ name: "trt_llm_kv_cache_block_metrics", where: ["kv_cache_block_type", type] }];
}

function requests(type: string): Names {
  return [{ name: "trt_llm_request_metrics", where: ["request_type", type] }];
}

export const triton: EngineTable = {
  engine: "triton",
  title: "Triton",
  kind: "wrapper",
  programs: [{ pattern: /^tritonserver /, port: { flags: ["--metrics-port"], defaults: [8002] } }],
  prefixes: ["nv_"],
  modelLabels: ["model"],
  gauges: {
    kvUsage: blocks("fraction"),
    kvUsedBlocks: blocks("used"),
    kvCapacityBlocks: blocks("max"),
    kvBlockSizeTokens: blocks("tokens_per"),
    requestsRunning: requests("scheduled"),
    requestsWaiting: requests("waiting"),
    slots: requests("max"),
  },
  // A request waits in Triton's own queue before it reaches that of a backend.
  otherQueues: [["inference_pending_request_count"]],
  counters: { requests: ["inference_request_success"] },
};
