import { describe, expect, it } from "vitest";
import { MAX_ENGINES, MAX_MAPPED_SERIES } from "../../../../../agent/sources/inference/engines/collect.ts";
import { readEngines } from "../../../../../agent/sources/inference/engines/read.ts";

const scan = (...lines: string[]) => readEngines(Buffer.from(lines.join("\n")));
const read = async (...lines: string[]) => (await scan(...lines)).engines;
const histogram = (name: string, labels: string, low: number, all: number) =>
  [
    `_sum{${labels}} ${all * 2}`,
    `_bucket{le="0.5",${labels}} ${low}`,
    `_bucket{${labels},le="+Inf"} ${all}`,
    `_count{${labels}} ${all}`,
  ]
    .map((line) => name + line)
    .join("\n");
const shaped = (low: number, all: number) => ({ bounds: [0.5], counts: [low], count: all, sum: all * 2 });
const M = 'model_name="m"';

describe("vLLM", () => {
  it("reads old names, and prefers new ones where both are there", async () => {
    const old = [
      `vllm:gpu_cache_usage_perc{${M}} 0.5`,
      `vllm:gpu_prefix_cache_hits_total{${M}} 3`,
      histogram("vllm:time_per_output_token_seconds", M, 1, 2),
    ];
    const config = 'vllm:cache_config_info{block_size="16",num_gpu_blocks="100"} 1';
    const cache = {
      kvUsage: 0.5,
      kvUsedBlocks: 50,
      kvCapacityBlocks: 100,
      kvBlockSizeTokens: 16,
      kvCapacityTokens: 1600,
    };
    expect(await read(...old, config)).toEqual([
      { engine: "vllm", model: "m", ...cache, counters: { prefixHitTokens: 3 }, latency: { tpot: shaped(1, 2) } },
    ]);
    const both = await read(
      ...old,
      `vllm:kv_cache_usage_perc{${M}} 0.25`,
      histogram("vllm:inter_token_latency_seconds", M, 5, 9),
    );
    expect(both).toMatchObject([{ kvUsage: 0.25, latency: { tpot: shaped(5, 9) } }]);
  });

  it("takes the largest of a gauge that repeats by process", async () => {
    const lines = [0, 7, 0, 7].map((value, pid) => `vllm:num_requests_running{${M},pid="${pid}"} ${value}`);
    expect(await read(...lines)).toMatchObject([{ requestsRunning: 7 }]);
  });

  it.each([
    [
      [200, 200],
      [100, 100],
    ],
    [
      [120, 80],
      [120, 80],
    ],
  ])("keeps ranks apart, and makes capacities of %j add up to the engine's", async (reported, expected) => {
    const lines = reported.flatMap((blocks, rank) => [
      `vllm:generation_tokens_total{engine="${rank}",${M}} ${rank + 1}`,
      `vllm:cache_config_info{engine="${rank}",num_gpu_blocks="${blocks}"} 1`,
    ]);
    expect(await read(...lines)).toMatchObject(
      expected.map((kvCapacityBlocks, rank) => ({
        rank: `${rank}`,
        model: "m",
        kvCapacityBlocks,
        counters: { generatedTokens: rank + 1 },
      })),
    );
  });

  it("leaves out what is None, not a number, negative or out of range", async () => {
    const engines = await read(
      'vllm:cache_config_info{block_size="16",num_gpu_blocks="None"} 1',
      "vllm:kv_cache_usage_perc 37",
      "vllm:num_requests_running NaN",
      "vllm:num_requests_waiting -1",
      "vllm:prompt_tokens_total inf",
      'vllm:request_success_total{finished_reason="stop"} 5',
      'vllm:request_success_total{finished_reason="length"} NaN',
      histogram("vllm:time_to_first_token_seconds", 'a="b"', 9, 2),
    );
    expect(engines).toEqual([{ engine: "vllm", kvBlockSizeTokens: 16, counters: {} }]);
  });

  it("takes a hybrid model's tokens from their own label, and a repeated line once", async () => {
    const config =
      'vllm:cache_config_info{block_size="16",num_gpu_blocks="9",mamba_block_size="64",kv_cache_size_tokens="5000"} 1';
    const engines = await read(config, "vllm:prompt_tokens_total 4", "vllm:prompt_tokens_total 4");
    expect(engines).toMatchObject([{ kvCapacityTokens: 5000, counters: { promptTokens: 4 } }]);
  });
});

describe("SGLang", () => {
  const P = `engine_type="prefill",${M}`;

  it.each(["sglang:", "sglang_"])("counts tensor-parallel ranks once with the prefix %s", async (prefix) => {
    const scheduler = [0, 1].flatMap((rank) => {
      const labels = `${P},pp_rank="0",tp_rank="${rank}"`;
      const values = {
        token_usage: 0.25,
        num_used_tokens: 1000,
        max_total_num_tokens: 4096,
        page_size: 64,
        num_running_reqs: 3,
        num_queue_reqs: 2,
        num_retracted_requests_total: 1,
      };
      return [
        ...Object.entries(values)
          .map(([name, value]) => `${name}{${labels}} ${value}`)
          .map((line) => prefix + line),
        histogram(`${prefix}queue_time_seconds`, labels, 1, 4),
      ];
    });
    const tokenizer = ["true", "false"].flatMap((streaming) => [
      ...["num_requests_total", "prompt_tokens_total", "generation_tokens_total"].map(
        (name, index) => `${prefix}${name}{${M},is_streaming="${streaming}"} ${10 ** (index + 1)}`,
      ),
      histogram(`${prefix}time_to_first_token_seconds`, `${M},is_streaming="${streaming}"`, 2, 10),
    ]);
    const cached = ["device", "host"].map((source) => `${prefix}cached_tokens_total{${M},cache_source="${source}"} 30`);
    expect(await read(...scheduler, ...tokenizer, ...cached)).toEqual([
      {
        engine: "sglang",
        model: "m",
        role: "prefill",
        requestsRunning: 3,
        requestsWaiting: 2,
        kvUsage: 0.25,
        kvUsedBlocks: 16,
        kvCapacityBlocks: 64,
        kvBlockSizeTokens: 64,
        kvCapacityTokens: 4096,
        counters: {
          requests: 20,
          promptTokens: 200,
          generatedTokens: 2000,
          preemptions: 1,
          prefixQueryTokens: 200,
          prefixHitTokens: 60,
        },
        countedAtEnd: ["promptTokens", "generatedTokens"],
        latency: { queue: shaped(1, 4), ttft: shaped(4, 20) },
      },
    ]);
  });

  it("keeps data-parallel ranks apart, with the tokens of all in a row of their own", async () => {
    const ranks = [0, 1].map((rank) => `sglang:num_running_reqs{${M},dp_rank="${rank}",tp_rank="${rank}"} ${rank + 1}`);
    expect(await read(...ranks, `sglang:generation_tokens_total{${M}} 50`)).toEqual([
      { engine: "sglang", model: "m", rank: "0", requestsRunning: 1, counters: {} },
      { engine: "sglang", model: "m", rank: "1", requestsRunning: 2, counters: {} },
      { engine: "sglang", model: "m", counters: { generatedTokens: 50 }, countedAtEnd: ["generatedTokens"] },
    ]);
  });

  it("does not add the priorities to their total, nor guess blocks without a page size", async () => {
    const lines = [
      ["", 3],
      ["0", 2],
      ["1", 1],
    ].map(([priority, value]) => `sglang:num_queue_reqs{priority="${priority}"} ${value}`);
    expect(await read(...lines, "sglang:kv_used_tokens 10", "sglang:max_total_num_tokens 40")).toEqual([
      { engine: "sglang", requestsWaiting: 3, kvUsage: 0.25, kvCapacityTokens: 40, counters: {} },
    ]);
  });
});

describe("Dynamo", () => {
  const D = 'dynamo_component="prefill",dynamo_namespace="n",model="served"';
  const own = [
    `dynamo_component_requests_total{${D},dynamo_endpoint="generate"} 12`,
    `dynamo_component_requests_total{${D},dynamo_endpoint="load_metrics"} 900`,
    `dynamo_component_inflight_requests{${D},dynamo_endpoint="generate"} 2`,
    `dynamo_component_total_blocks{${D},dp_rank="0"} 400`,
    `dynamo_component_gpu_cache_usage_percent{${D},dp_rank="0"} 0.5`,
  ];

  it("is an engine by itself", async () => {
    const cache = { kvUsage: 0.5, kvUsedBlocks: 200, kvCapacityBlocks: 400 };
    expect(await read(...own)).toEqual([
      {
        engine: "dynamo",
        model: "served",
        rank: "0",
        role: "prefill",
        ...cache,
        requestsRunning: 2,
        counters: { requests: 12 },
      },
    ]);
  });

  it("only fills the gaps of the engine that it passes through", async () => {
    const passed = [`vllm:request_success_total{${M},engine="0"} 11`, `vllm:kv_cache_usage_perc{${M},engine="0"} 0.25`];
    const cache = { kvUsage: 0.25, kvUsedBlocks: 100, kvCapacityBlocks: 400 };
    expect(await read(...own, ...passed)).toEqual([
      {
        engine: "vllm",
        model: "m",
        rank: "0",
        role: "prefill",
        ...cache,
        requestsRunning: 2,
        counters: { requests: 11 },
      },
    ]);
  });

  it("tells KVBM's device from its disk", async () => {
    const names = [
      "offload_blocks_d2h",
      "offload_blocks_h2d",
      "offload_blocks_d2d",
      "offload_blocks_d2o",
      "onboard_blocks_h2d",
      "onboard_blocks_d2d",
      "onboard_blocks_o2d",
    ];
    const others = ["kvbm_matched_tokens 80", "kvbm_offload_requests 9", "kvbm_onboard_requests 8"];
    const [kvbm] = await read(...names.map((name, index) => `kvbm_${name} ${index + 1}`), ...others);
    expect(kvbm.counters).toEqual({ matchedTokens: 80, offloadRequests: 9, onboardRequests: 8 });
    expect(kvbm.kvTransfers?.map(({ from, to, blocks }) => `${from}>${to} ${blocks}`).join()).toBe(
      "device>host 1,host>disk 2,device>disk 3,device>remote 4,host>device 5,disk>device 6,remote>device 7",
    );
  });
});

describe("the others", () => {
  const cache = {
    kvUsage: 0.5,
    kvUsedBlocks: 49,
    kvCapacityBlocks: 100,
    kvBlockSizeTokens: 32,
    kvCapacityTokens: 3200,
  };

  it("TensorRT-LLM", async () => {
    const values = {
      kv_cache_utilization: 0.5,
      kv_cache_used_blocks: 49,
      kv_cache_max_blocks: 100,
      kv_cache_tokens_per_block: 32,
      num_requests_running: 2,
      num_requests_waiting: 1,
      generation_tokens_total: 70,
    };
    expect(await read(...Object.entries(values).map(([name, value]) => `trtllm_${name}{${M}} ${value}`))).toEqual([
      {
        engine: "trtllm",
        model: "m",
        ...cache,
        requestsRunning: 2,
        requestsWaiting: 1,
        counters: { generatedTokens: 70 },
        countedAtEnd: ["generatedTokens"],
      },
    ]);
  });

  it("Triton", async () => {
    const lines = (name: string, label: string, values: object) =>
      Object.entries(values).map(
        ([key, value]) => `nv_trt_llm_${name}_metrics{${label}="${key}",model="m",version="1"} ${value}`,
      );
    const engines = await read(
      ...lines("request", "request_type", { max: 512, waiting: 1, scheduled: 2, active: 3 }),
      ...lines("kv_cache_block", "kv_cache_block_type", {
        fraction: 0.5,
        used: 49,
        free: 51,
        max: 100,
        tokens_per: 32,
      }),
      'nv_inference_request_success{model="m",version="1"} 6',
    );
    expect(engines).toEqual([
      {
        engine: "triton",
        model: "m",
        ...cache,
        requestsRunning: 2,
        requestsWaiting: 1,
        slots: 512,
        counters: { requests: 6 },
      },
    ]);
  });

  it("TGI", async () => {
    const lines = [
      "tgi_queue_size 1",
      "tgi_batch_current_size 2",
      "tgi_request_count 9",
      histogram("tgi_request_generated_tokens", 'a="b"', 0, 8),
    ];
    expect(await read(...lines, histogram("tgi_request_duration", 'a="b"', 3, 8))).toEqual([
      {
        engine: "tgi",
        requestsRunning: 2,
        requestsWaiting: 1,
        counters: { requests: 9, generatedTokens: 16 },
        countedAtEnd: ["generatedTokens"],
        latency: { e2e: shaped(3, 8) },
      },
    ]);
  });

  it.each(["percent", "perc"])("furiosa-llm with kv_cache_usage_%s", async (ending) => {
    const lines = [`kv_cache_usage_${ending}{${M}} 0.5`, `prefix_cache_hits{${M}} 2`, `prefix_cache_queries{${M}} 4`];
    expect(await read(...lines.map((line) => `furiosa_llm_${line}`))).toEqual([
      { engine: "furiosa-llm", model: "m", kvUsage: 0.5, counters: { prefixHitTokens: 2, prefixQueryTokens: 4 } },
    ]);
  });

  it("LMCache beside vLLM, with its workers counted once", async () => {
    const workers = [0, 1].flatMap((id) =>
      ["store_requests", "retrieve_requests", "hit_tokens"].map(
        (name, index) => `lmcache:num_${name}_total{${M},worker_id="${id}"} ${index + 5}`,
      ),
    );
    expect(await read(`vllm:prompt_tokens_total{${M}} 9`, ...workers)).toEqual([
      { engine: "vllm", model: "m", counters: { promptTokens: 9 } },
      { engine: "lmcache", model: "m", counters: { offloadRequests: 5, onboardRequests: 6, matchedTokens: 7 } },
    ]);
  });
});

describe("limits", () => {
  const many = (count: number, label: string) =>
    Array.from({ length: count }, (_, index) => `vllm:prompt_tokens_total{${label}="${index}"} 1`);

  it("reads the first models and says that there are more", async () => {
    const { engines, leftOut } = await scan(...many(MAX_ENGINES + 1, "model_name"));
    expect([engines.length, leftOut]).toEqual([MAX_ENGINES, expect.stringContaining(`${MAX_ENGINES}`)]);
  });

  it("gives no sum rather than that of some series", async () => {
    const { engines, leftOut } = await scan(...many(MAX_MAPPED_SERIES + 1, "user"));
    expect([engines, leftOut]).toEqual([[], expect.stringContaining(`${MAX_MAPPED_SERIES}`)]);
  });
});

it.each([
  [`vllm:external_prefix_cache_queries_total{${M}} 0`, undefined],
  [`vllm:external_prefix_cache_queries_total{${M}} 9`, "unclear"],
  ['dynamo_component_total_blocks{dynamo_component="backend"} 9', "unclear"],
  ['dynamo_component_total_blocks{dynamo_component="prefill"} 9', "prefill"],
])("beside vLLM's series, %s says of the role: %s", async (line, role) => {
  expect((await read(`vllm:num_requests_running{${M}} 1`, line)).map((engine) => engine.role)).toEqual([role]);
});
