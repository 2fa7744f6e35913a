import type { EngineTable } from "./table.ts";

export const llamacpp: EngineTable = {
  engine: "llamacpp",
  title: "llama.cpp",
  programs: [
    {
      pattern: /^llama-server /,
      port: {
        flags: ["--port"],
        variable: "LLAMA_ARG_PORT",
        defaults: [8080],
        enable: "start llama-server with --metrics",
      },
    },
  ],
  prefixes: ["llamacpp:", "llamacpp_"],
  gauges: {
    // Only older builds have it.
    kvUsage: ["kv_cache_usage_ratio"],
    requestsRunning: ["requests_processing"],
    requestsWaiting: ["requests_deferred"],
  },
  counters: { promptTokens: ["prompt_tokens"], generatedTokens: ["tokens_predicted"] },
};
