import { atEnd, type EngineTable } from "./table.ts";

export const LLAMA_PORT = 8080;

export const llamacpp: EngineTable = {
  engine: "llamacpp",
  title: "llama.cpp",
  programs: [
    {
      pattern: /^llama-server /,
      port: {
        flags: ["--port"],
        variable: "LLAMA_ARG_PORT",
        defaults: [LLAMA_PORT],
        enable: "start llama-server with --metrics",
      },
    },
  ],
  slotsSetting: { flags: ["--parallel", "-np"], variable: "LLAMA_ARG_N_PARALLEL" },
  cpuSettings: [
    { flags: ["--n-gpu-layers", "--gpu-layers", "-ngl"], variable: "LLAMA_ARG_N_GPU_LAYERS", values: ["0"] },
    { flags: ["--device", "-dev"], variable: "LLAMA_ARG_DEVICE", values: ["none"] },
  ],
  sleepSetting: { flags: ["--sleep-idle-seconds"] },
  prefixes: ["llamacpp:", "llamacpp_"],
  gauges: {
    // Only older builds have it.
    kvUsage: ["kv_cache_usage_ratio"],
    requestsRunning: ["requests_processing"],
    requestsWaiting: ["requests_deferred"],
  },
  counters: { promptTokens: ["prompt_tokens"], generatedTokens: [atEnd("tokens_predicted")], progress: ["n_decode"] },
};
