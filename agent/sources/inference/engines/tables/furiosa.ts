import type { EngineTable } from "./table.ts";
import { vllm } from "./vllm.ts";

export const furiosaLlm: EngineTable = {
  ...vllm,
  engine: "furiosa-llm",
  title: "furiosa-llm",
  programs: [{ pattern: /^furiosa-llm serve$/, port: { flags: ["--port"], defaults: [8000] } }],
  prefixes: ["furiosa_llm_", "furiosa_llm:"],
  imitated: 0,
  ranksShareCapacity: false,
  cpuSettings: undefined,
  gauges: { ...vllm.gauges, kvUsage: ["kv_cache_usage_percent", "kv_cache_usage_perc"] },
};
