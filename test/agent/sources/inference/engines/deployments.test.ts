import { describe, expect, it } from "vitest";
import { MAX_NAME_BYTES } from "../../../../../agent/sources/inference/engines/names.ts";
import { readPicker } from "../../../../../agent/sources/inference/engines/picker.ts";
import { readEngines } from "../../../../../agent/sources/inference/engines/read.ts";
import { MAX_DEPARTED_SERIES, SteadySums } from "../../../../../agent/sources/inference/engines/steady-sums.ts";

const M = 'model_name="m"';
const lines = (prefix: string, labels: string, values: Record<string, number>) =>
  Object.entries(values).map(([name, value]) => `${prefix}${name}{${labels}} ${value}`);
const bodyOf = (parts: (string | string[])[]) => Buffer.from(parts.flat().join("\n"));
const read = async (...parts: (string | string[])[]) => (await readEngines(bodyOf(parts))).engines;

describe("requests wait in every queue", () => {
  it.each([
    ["sglang:", { num_queue_reqs: 0, num_decode_prealloc_queue_reqs: 31, num_decode_transfer_queue_reqs: 2 }, 33],
    ["sglang:", { num_queue_reqs: 1, num_prefill_bootstrap_queue_reqs: 7, num_grammar_queue_reqs: 2 }, 10],
    ["sglang_", { num_queue_reqs: 1, num_prefill_prealloc_queue_reqs: 7 }, 8],
    ["vllm:", { num_requests_waiting: 2, num_requests_swapped: 3 }, 5],
    ["nv_", { inference_pending_request_count: 4 }, 4],
  ])("%s %j", async (prefix, values, requestsWaiting) => {
    const ranks = prefix.startsWith("sglang") ? [0, 1] : [0];
    const body = ranks.flatMap((rank) => lines(prefix, `${M},tp_rank="${rank}"`, values));
    expect(await read(body)).toMatchObject([{ requestsWaiting }]);
  });

  it("and those that wait for another engine's blocks are known", async () => {
    const byReason = (reason: string, value: number) =>
      `vllm:num_requests_waiting_by_reason{${M},reason="${reason}"} ${value}`;
    const engines = await read(`vllm:num_requests_waiting{${M}} 5`, byReason("capacity", 1), byReason("deferred", 4));
    expect(engines).toMatchObject([{ requestsWaiting: 5, requestsAwaitingKv: 4 }]);
  });
});

describe("under Ray Serve", () => {
  it.each(["ray_vllm:", "ray_vllm_"])("each replica is a row, with the prefix %s", async (prefix) => {
    const replica = (id: string, running: number) => [
      ...lines(prefix, `WorkerId="${id}",engine="0",${M}`, { num_requests_running: running, kv_cache_usage_perc: 0.5 }),
      `${prefix}cache_config_info{WorkerId="${id}",engine="0",num_gpu_blocks="100"} 1`,
    ];
    expect(await read(replica("c3", 6), replica("d4", 2))).toMatchObject([
      { engine: "vllm", model: "m", rank: "c3/0", requestsRunning: 6, kvCapacityBlocks: 100, kvUsedBlocks: 50 },
      { engine: "vllm", model: "m", rank: "d4/0", requestsRunning: 2, kvCapacityBlocks: 100 },
    ]);
  });

  it("a counter that Ray also writes as a gauge counts once", async () => {
    const body = lines("ray_vllm_", `WorkerId="c3",${M}`, { generation_tokens: 70, generation_tokens_total: 70 });
    expect(await read(body)).toMatchObject([{ counters: { generatedTokens: 70 } }]);
  });
});

describe("names without a prefix", () => {
  it("are NIM's", async () => {
    const values = {
      num_requests_running: 3,
      num_request_max: 64,
      gpu_cache_usage_perc: 0.2,
      generation_tokens_total: 9,
    };
    expect(await read(lines("", M, values))).toEqual([
      { engine: "nim", model: "m", requestsRunning: 3, slots: 64, kvUsage: 0.2, counters: { generatedTokens: 9 } },
    ]);
  });

  it("are TensorRT-LLM's", async () => {
    const labels = `${M},engine_type="trtllm"`;
    const engines = await read(
      `request_success_total{${labels},finished_reason="stop"} 4`,
      `time_to_first_token_seconds_bucket{${labels},le="+Inf"} 4`,
    );
    expect(engines).toMatchObject([{ engine: "trtllm", counters: { requests: 4 }, latency: { ttft: { count: 4 } } }]);
  });

  it.each([
    [["request_success_total 4", "num_requests_running 1"]],
    [lines("", M, { prompt_tokens_total: 4, generation_tokens_total: 9, request_success_total: 1 })],
  ])("are no engine's in a gateway or an application: %j", async (body) => {
    expect(await read(body)).toEqual([]);
  });
});

it("LMCache's multiprocess server adds up its tenants", async () => {
  const tenant = (salt: string) => `lmcache_mp_lookup_hit_tokens_total{${M},cache_salt="${salt}"} 300`;
  expect(await read(tenant("a"), tenant("b"), "lmcache_mp_num_finished_stores_total 12")).toEqual([
    { engine: "lmcache", model: "m", counters: { matchedTokens: 600, offloadRequests: 12 } },
  ]);
});

describe("one server counts once", () => {
  it.each([
    'vllm:num_requests_running{server="http://198.51.100.1:8000"} 4',
    'sglang_num_running_reqs{model_name="m",worker_addr="http://worker-0:30000"} 4',
    'vllm:generation_tokens_total{model_name="m",job="llm",instance="198.51.100.1:8000"} 4',
  ])("and not again in a router: %s", async (line) => {
    expect(await read(line)).toEqual([]);
  });

  it("though a label of its own has such a name", async () => {
    expect(await read('sglang:num_running_reqs{server="blue"} 4')).toHaveLength(1);
  });

  it("in two spellings of its prefix", async () => {
    const engines = await read(`vllm:num_requests_running{${M}} 4`, `vllm_num_requests_running{${M},copy="1"} 4`);
    expect(engines).toMatchObject([{ requestsRunning: 4 }]);
  });

  it.each([
    ["sglang", `sglang:num_running_reqs{${M}} 4`],
    ["llamacpp", "llamacpp:requests_processing 4"],
    ["trtllm", `trtllm_num_requests_running{${M}} 4`],
    ["vllm", `num_requests_running{${M}} 4\nnum_request_max{${M}} 9`],
  ])("in vLLM's dialect and another, as %s", async (engine, own) => {
    const engines = await read(lines("vllm:", M, { num_requests_running: 4, kv_cache_usage_perc: 0.5 }), own);
    expect(engines).toMatchObject([{ engine, model: "m", requestsRunning: 4, kvUsage: 0.5 }]);
  });

  it("while two models in two dialects are two engines", async () => {
    const engines = await read(`vllm:num_requests_running{${M}} 4`, 'sglang:num_running_reqs{model_name="n"} 1');
    expect(engines).toHaveLength(2);
  });
});

describe("vLLM's old prefix counters", () => {
  const old = (unit: string | undefined, queries: number) => [
    ...(unit
      ? ["queries", "hits"].map((name) => `# HELP vllm:gpu_prefix_cache_${name}_total Counted in ${unit}.`)
      : []),
    ...lines("vllm:", M, {
      gpu_prefix_cache_queries_total: queries,
      gpu_prefix_cache_hits_total: queries / 4,
      prompt_tokens_total: 6400,
    }),
  ];
  const config = 'vllm:cache_config_info{block_size="32"} 1';

  it.each([
    ["blocks", 200, [config], 6400, 1600],
    ["blocks", 200, [], undefined, undefined],
    ["tokens", 6400, [config], 6400, 1600],
    [undefined, 6400, [config], 6400, 1600],
    [undefined, 200, [config], undefined, undefined],
  ])("in %s, at %i, with %j", async (unit, queries, more, queried, hit) => {
    const [{ counters }] = await read(old(unit, queries), more);
    expect([counters.prefixQueryTokens, counters.prefixHitTokens]).toEqual([queried, hit]);
  });
});

it("SGLang's tokens are its live ones, for each rank and not again for all", async () => {
  const live = (rank: number, mode: string, value: number) =>
    `sglang:realtime_tokens_total{${M},dp_rank="${rank}",mode="${mode}"} ${value}`;
  const finished = lines("sglang:", M, { generation_tokens_total: 10, num_requests_total: 1 });
  const engines = await read(live(0, "decode", 40), live(0, "prefill_compute", 900), live(1, "decode", 20), finished);
  expect(engines.map(({ counters, countedAtEnd }) => [counters.generatedTokens, countedAtEnd])).toEqual([
    [40, undefined],
    [20, undefined],
    [undefined, undefined],
  ]);
});

it.each([
  [
    "vllm:nixl_",
    {
      xfer_time_seconds_count: 8,
      xfer_time_seconds_sum: 2,
      bytes_transferred_sum: 3 << 20,
      num_failed_transfers_total: 1,
    },
  ],
  [
    "sglang:",
    {
      kv_transfer_latency_ms_count: 8,
      kv_transfer_latency_ms_sum: 2000,
      kv_transfer_total_mb_sum: 3,
      num_transfer_failed_reqs_total: 1,
    },
  ],
])("KV transfers between prefill and decode, after %s", async (prefix, values) => {
  const [{ counters }] = await read(lines(prefix, M, values));
  expect(counters).toEqual({
    peerTransfers: 8,
    peerTransferSeconds: 2,
    peerTransferBytes: 3 << 20,
    peerTransferFailures: 1,
  });
});

it("vLLM says when it sleeps", async () => {
  const state = (name: string, value: number) => `vllm:engine_sleep_state{${M},sleep_state="${name}"} ${value}`;
  expect(await read(state("awake", 0), state("weights_offloaded", 1))).toMatchObject([{ asleep: true }]);
});

it("names that differ only past the length limit stay apart", async () => {
  const named = (end: string) => `vllm:num_requests_running{model_name="${"모".repeat(200)}${end}"} 1`;
  const models = (await read(named("a"), named("b"))).map(({ model }) => model!);
  expect(new Set(models).size).toBe(2);
  expect(Buffer.byteLength(models[0])).toBeLessThanOrEqual(MAX_NAME_BYTES);
  expect(models[0]).toMatch(/^모+~[\da-f]+$/);
});

describe("a summed counter", () => {
  async function totals(readings: Record<string, number>[], name = "vllm:request_success_total", more = "") {
    const sums = new SteadySums();
    const seen: unknown[] = [];
    for (const reading of readings) {
      const body = Object.entries(reading).map(([user, value]) => `${name}{${M},user="${user}"${more}} ${value}`);
      const [{ counters, latency }] = (await readEngines(bodyOf(body), sums)).engines;
      seen.push(counters.requests ?? latency?.e2e?.count);
    }
    return seen;
  }

  it.each([
    ["keeps a label set that has gone", [{ a: 1e6, b: 50 }, { a: 1e6 + 1 }], [1e6 + 50, 1e6 + 51]],
    ["keeps the only one that had counted", [{ a: 1e6, b: 0 }, { b: 0 }, { a: 1e6, b: 1 }], [1e6, 1e6, 1e6 + 1]],
    ["keeps one whose place another takes", [{ a: 1e6 }, { b: 5 }, { a: 1e6, b: 5 }], [1e6, 1e6 + 5, 1e6 + 5]],
    ["does not count one twice that comes back", [{ a: 9, b: 50 }, { a: 9 }, { a: 9, b: 51 }], [59, 59, 60]],
    [
      "goes on when one starts again",
      [
        { a: 9, b: 50 },
        { a: 9, b: 2 },
        { a: 9, b: 3 },
      ],
      [59, 61, 62],
    ],
    [
      "starts again with the engine",
      [
        { a: 9, b: 50, c: 0 },
        { a: 1, c: 0 },
      ],
      [59, 1],
    ],
  ])("%s", async (_what, readings, expected) => {
    expect(await totals(readings as Record<string, number>[])).toEqual(expected);
  });

  it("and so does a histogram", async () => {
    const name = "vllm:e2e_request_latency_seconds_bucket";
    expect(await totals([{ a: 9, b: 50 }, { a: 10 }], name, ',le="+Inf"')).toEqual([59, 60]);
  });

  it("stays true over more passing label sets than it remembers", async () => {
    const readings = Array.from({ length: 3 * MAX_DEPARTED_SERIES }, (_, index) => ({ a: 5, [`u${index}`]: 2 }));
    expect(await totals(readings)).toEqual(readings.map((_, index) => 5 + 2 * (index + 1)));
  });
});

it("llm-d's endpoint picker has figures of its own, under its old names or its new", async () => {
  const body = bodyOf([
    'inference_pool_ready_pods{name="p"} 3',
    'llm_d_epp_ready_endpoints{name="p"} 3',
    'inference_pool_per_pod_queue_size{name="p",model_server_pod="d-rank-0"} 2',
    'llm_d_epp_scheduler_attempts_total{status="success",endpoint_name="d-rank-0"} 7',
    'llm_d_epp_scheduler_attempts_total{status="failure",endpoint_name=""} 1',
    ...["0", "1"].map((priority) => `inference_objective_request_total{${M},priority="${priority}"} 10`),
  ]);
  expect((await readEngines(body)).engines).toEqual([]);
  expect((await readPicker(body, new SteadySums())).figures).toEqual([
    { figure: "readyServers", pool: "p", value: 3 },
    { figure: "serverWaiting", pool: "p", server: "d-rank-0", value: 2 },
    { figure: "picks", server: "d-rank-0", value: 7 },
    { figure: "requests", model: "m", value: 20 },
  ]);
});
