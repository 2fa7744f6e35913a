import { atEnd, type EngineTable } from "./table.ts";

export const tgi: EngineTable = {
  engine: "tgi",
  title: "TGI",
  programs: [
    {
      pattern: /^text-generation-(?:launcher|router(?:-v\d)?) /,
      port: { flags: ["--port", "-p"], variable: "PORT", defaults: [3000] },
    },
  ],
  slotsSetting: { flags: ["--max-batch-size"], variable: "MAX_BATCH_SIZE" },
  prefixes: ["tgi_"],
  gauges: { requestsRunning: ["batch_current_size"], requestsWaiting: ["queue_size"] },
  counters: {
    requests: ["request_count"],
    promptTokens: ["request_input_length_sum"],
    generatedTokens: [atEnd("request_generated_tokens_sum")],
    progress: ["batch_inference_count"],
  },
  latency: {
    queue: ["request_queue_duration"],
    tpot: ["request_mean_time_per_token_duration"],
    e2e: ["request_duration"],
  },
};
