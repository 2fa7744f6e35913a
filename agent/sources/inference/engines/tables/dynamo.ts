import type { EngineTable, Names } from "./table.ts";

/** A worker also counts calls that serve no request, such as `clear_kv_blocks`. */
function generate(name: string): Names {
  return [{ name, where: ["dynamo_endpoint", "generate"] }];
}

// The frontend's series are not mapped: they count the requests and tokens of its workers a second time.
export const dynamo: EngineTable = {
  engine: "dynamo",
  title: "NVIDIA Dynamo",
  kind: "wrapper",
  programs: [
    {
      pattern: /^dynamo\.(?:vllm|sglang|trtllm|mocker)(?:\.main)? /,
      port: { variable: "DYN_SYSTEM_PORT", defaults: [8081] },
    },
    { pattern: /^dynamo\.frontend /, port: { flags: ["--http-port"], variable: "DYN_HTTP_PORT", defaults: [8000] } },
  ],
  portVariable: "DYN_SYSTEM_PORT",
  prefixes: ["dynamo_component_"],
  modelLabels: ["model", "model_name"],
  rankLabels: ["dp_rank"],
  role: { label: "dynamo_component", values: { prefill: "prefill", decode: "decode" } },
  gauges: {
    kvUsage: ["gpu_cache_usage_percent", "kvstats_gpu_cache_usage_percent"],
    kvUsedBlocks: ["kvstats_active_blocks"],
    kvCapacityBlocks: ["total_blocks", "kvstats_total_blocks"],
    requestsRunning: generate("inflight_requests"),
  },
  counters: { requests: generate("requests") },
  latency: { e2e: generate("request_duration_seconds") },
};

export const kvbm: EngineTable = {
  engine: "kvbm",
  title: "Dynamo KVBM",
  kind: "cache",
  programs: [],
  guestPort: { variable: "DYN_KVBM_METRICS_PORT", defaults: [6880, 6881], enable: "set DYN_KVBM_METRICS=true" },
  prefixes: ["kvbm_"],
  counters: {
    matchedTokens: ["matched_tokens"],
    offloadRequests: ["offload_requests"],
    onboardRequests: ["onboard_requests"],
  },
  // The letter d stands for the device in some of these names and for the disk in others.
  transfers: [
    { from: "device", to: "host", name: "offload_blocks_d2h" },
    { from: "host", to: "disk", name: "offload_blocks_h2d" },
    { from: "device", to: "disk", name: "offload_blocks_d2d" },
    { from: "device", to: "remote", name: "offload_blocks_d2o" },
    { from: "host", to: "device", name: "onboard_blocks_h2d" },
    { from: "disk", to: "device", name: "onboard_blocks_d2d" },
    { from: "remote", to: "device", name: "onboard_blocks_o2d" },
  ],
};
