import type { EngineTable, Names } from "./table.ts";

export const trtllm: EngineTable = {
  engine: "trtllm",
  title: "TensorRT-LLM",
  programs: [
    {
      pattern: /^(?:trtllm-serve|tensorrt_llm\.commands\.serve) /,
      // Its /metrics is JSON.
      port: {
        flags: ["--port"],
        defaults: [8000],
        path: "/prometheus/metrics",
        enable: "set return_perf_metrics: true in the options file of trtllm-serve",
      },
    },
  ],
  prefixes: ["trtllm_", "trtllm:"],
  modelLabels: ["model_name"],
  rankLabel: "dp_rank",
  gauges: {
    kvUsage: ["kv_cache_utilization"],
    kvUsedBlocks: ["kv_cache_used_blocks"],
    kvCapacityBlocks: ["kv_cache_max_blocks"],
    kvBlockSizeTokens: ["kv_cache_tokens_per_block"],
    requestsRunning: ["num_requests_running"],
    requestsWaiting: ["num_requests_waiting"],
  },
  counters: {
    requests: ["request_success"],
    promptTokens: ["prompt_tokens"],
    generatedTokens: ["generation_tokens"],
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
    requestsWaiting: [...requests("waiting"), "inference_pending_request_count"],
  },
  counters: { requests: ["inference_request_success"] },
};
