import type { EngineTable } from "./table.ts";

export const NIM_PATH = "/v1/metrics";

// These are the names of NIM 1. NIM 2 passes on the series of the vLLM or SGLang inside it, under their own names.
export const nim: EngineTable = {
  engine: "nim",
  title: "NVIDIA NIM",
  programs: [
    {
      pattern: /^(?:nim_llm_sdk|vllm_nvext)\.entrypoints\./,
      port: {
        flags: ["--port"],
        variable: "NIM_SERVER_PORT",
        defaults: [8000],
        path: NIM_PATH,
        olderPaths: ["/metrics"],
      },
    },
  ],
  prefixes: [""],
  signature: { labels: ["model_name"], figures: ["kvUsage", "slots"] },
  imitated: 3,
  modelLabels: ["model_name"],
  gauges: {
    kvUsage: ["gpu_cache_usage_perc", "kv_cache_usage_perc"],
    requestsRunning: ["num_requests_running"],
    requestsWaiting: ["num_requests_waiting"],
    slots: ["num_request_max"],
  },
  counters: {
    requests: ["request_success", "request_finish"],
    promptTokens: ["prompt_tokens"],
    generatedTokens: ["generation_tokens"],
  },
  latency: {
    ttft: ["time_to_first_token_seconds"],
    tpot: ["time_per_output_token_seconds"],
    e2e: ["e2e_request_latency_seconds"],
  },
};
