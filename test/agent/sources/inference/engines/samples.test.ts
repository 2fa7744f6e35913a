import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readEngines } from "../../../../../agent/sources/inference/engines/read.ts";
import { parseMetrics } from "../../../../support/metrics.ts";
import { lacksSamples, SAMPLES } from "../../../../support/tools.ts";

async function sample(file: string) {
  const body = readFileSync(join(SAMPLES, "engines", file));
  const { engines, malformed, series } = await readEngines(body);
  const own = parseMetrics(body.toString());
  expect([engines.length, malformed, series]).toEqual([1, 0, own.series.length]);
  return { engine: engines[0], own };
}

describe.skipIf(lacksSamples)("real scrapes", () => {
  it.each(["vllm-v1-busy.prom", "vllm-v1-hybrid.prom"])("%s gives the file's own figures", async (file) => {
    const { engine, own } = await sample(file);
    const value = (name: string) => own.value(`vllm:${name}`);
    const histogram = (name: string) => {
      const finite = own.all(`vllm:${name}_bucket`).filter(({ labels }) => labels.le !== "+Inf");
      const [bounds, counts] = [finite.map(({ labels }) => Number(labels.le)), finite.map((one) => one.value)];
      return { bounds, counts, count: value(`${name}_count`), sum: value(`${name}_sum`) };
    };
    const [{ labels: config }] = own.all("vllm:cache_config_info");
    expect(engine).toMatchObject({
      engine: "vllm",
      model: own.all("vllm:num_requests_running")[0].labels.model_name,
      rank: "0",
      kvUsage: value("kv_cache_usage_perc"),
      kvCapacityBlocks: Number(config.num_gpu_blocks),
      kvBlockSizeTokens: Number(config.block_size),
      requestsRunning: value("num_requests_running"),
      requestsWaiting: value("num_requests_waiting"),
    });
    expect(engine.counters).toEqual({
      requests: own.all("vllm:request_success_total").reduce((sum, one) => sum + one.value, 0),
      promptTokens: value("prompt_tokens_total"),
      generatedTokens: value("generation_tokens_total"),
      preemptions: value("num_preemptions_total"),
      prefixQueryTokens: value("prefix_cache_queries_total"),
      prefixHitTokens: value("prefix_cache_hits_total"),
    });
    expect(engine.latency).toEqual({
      queue: histogram("request_queue_time_seconds"),
      prefill: histogram("request_prefill_time_seconds"),
      decode: histogram("request_decode_time_seconds"),
      ttft: histogram("time_to_first_token_seconds"),
      tpot: histogram("inter_token_latency_seconds"),
      e2e: histogram("e2e_request_latency_seconds"),
    });
  });

  it("derives blocks in use, and tokens only where blocks give them", async () => {
    expect((await sample("vllm-v1-busy.prom")).engine).toMatchObject({ kvUsedBlocks: 7, kvCapacityTokens: 6947 * 64 });
    expect((await sample("vllm-v1-hybrid.prom")).engine).toMatchObject({
      kvUsedBlocks: 0,
      kvCapacityTokens: undefined,
    });
  });

  it("gives llama.cpp its tokens and queues, and no cache", async () => {
    const { engine } = await sample("llamacpp-b9222-busy.prom");
    const counters = { promptTokens: 30, generatedTokens: 4, progress: 730 };
    expect(engine).toEqual({
      engine: "llamacpp",
      requestsRunning: 2,
      requestsWaiting: 3,
      counters,
      countedAtEnd: ["generatedTokens"],
    });
  });
});
