import type { Serving } from "../../model/demo.ts";
import { type EngineReading, type Histogram, STAGES, type Stage } from "../../model/engine.ts";
import { TRAFFIC_PERIOD } from "./jobs.ts";
import { sum } from "./physics.ts";
import { rounded, wave } from "./signal.ts";

const BLOCK_TOKENS = 16;
const BOUNDS = [0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80];

/** Traffic is a mix of quick and slow requests, and the slow ones come at the peaks. The shares average 1 in all. */
const MIX = [
  { share: wave(0.5, -0.25, TRAFFIC_PERIOD), slowness: 0.8 },
  { share: wave(0.5, 0.4, TRAFFIC_PERIOD), slowness: 1.2 },
];
const CACHE_HITS = wave(0.42, 0.16, TRAFFIC_PERIOD, 1);
const OVERFLOW = wave(1, 0.8, TRAFFIC_PERIOD);

/** Each bucket is rounded by itself, so that none of them ever goes down. */
function histogramOf(mean: number, perSecond: number, seconds: number): Histogram {
  const counts = [...BOUNDS, Number.POSITIVE_INFINITY].map(() => 0);
  let total = 0;
  for (const { share, slowness } of MIX) {
    const events = perSecond * share.total(seconds);
    // A log-logistic distribution of shape 4, whose median is 0.9 of its mean.
    const below = (bound = Number.POSITIVE_INFINITY): number => 1 / (1 + ((0.9 * mean * slowness) / bound) ** 4);
    let cumulative = 0;
    counts.forEach((count, bucket) => {
      cumulative += Math.floor(events * (below(BOUNDS[bucket]) - (bucket > 0 ? below(BOUNDS[bucket - 1]) : 0)));
      counts[bucket] = count + cumulative;
    });
    total += events * mean * slowness;
  }
  return { bounds: BOUNDS, count: counts.pop() ?? 0, counts, sum: rounded(total) };
}

function requestsOf({ requestsPerSecond }: Serving, seconds: number): number {
  return requestsPerSecond * sum(MIX.map(({ share }) => share.total(seconds)));
}

export function engineAt(serving: Serving, seconds: number): EngineReading {
  const { engine, model, role, requestsPerSecond, promptTokens, outputTokens, queue, prefill, tpot } = serving;
  const decode = outputTokens * tpot;
  const means: Record<Stage, number> = {
    queue,
    prefill,
    decode,
    tpot,
    ttft: queue + prefill,
    e2e: queue + prefill + decode,
  };
  const requests = requestsOf(serving, seconds);
  // Little's law gives the mean batch, and the cache is sized so that this batch fills it to its mean usage.
  const batchTokens = requestsPerSecond * (prefill + decode) * (promptTokens + outputTokens / 2);
  const capacity = Math.round(
    batchTokens / BLOCK_TOKENS / (serving.kvUsage.total(TRAFFIC_PERIOD * 10) / (TRAFFIC_PERIOD * 10)),
  );
  const used = Math.round(capacity * serving.kvUsage.at(seconds));
  return {
    engine,
    model,
    rank: "0",
    role,
    kvUsage: rounded(used / capacity, 4),
    kvUsedBlocks: used,
    kvCapacityBlocks: capacity,
    kvBlockSizeTokens: BLOCK_TOKENS,
    kvCapacityTokens: capacity * BLOCK_TOKENS,
    requestsRunning: Math.max(1, Math.round((used * BLOCK_TOKENS) / (promptTokens + outputTokens / 2))),
    requestsWaiting: Math.round(requestsPerSecond * queue * OVERFLOW.at(seconds)),
    counters: {
      requests: Math.floor(requests),
      promptTokens: Math.floor(requests * promptTokens),
      generatedTokens: Math.floor(requests * outputTokens),
      preemptions: serving.overflows ? Math.floor(0.6 * OVERFLOW.total(seconds)) : 0,
      prefixQueryTokens: Math.floor(requests * promptTokens),
      prefixHitTokens: Math.floor(requestsPerSecond * promptTokens * CACHE_HITS.total(seconds)),
    },
    latency: Object.fromEntries(
      STAGES.map((stage) => [
        stage,
        histogramOf(means[stage], requestsPerSecond * (stage === "tpot" ? outputTokens : 1), seconds),
      ]),
    ),
  };
}

/** The block manager beside an engine whose cache overflows. Less comes back from each tier than went there. */
export function blockManagerAt({ requestsPerSecond, promptTokens }: Serving, seconds: number): EngineReading {
  const offloads = 0.5 * requestsPerSecond * OVERFLOW.total(seconds);
  const onboards = 0.4 * requestsPerSecond * CACHE_HITS.total(seconds);
  const blocks = (requests: number): number => Math.floor((requests * promptTokens) / BLOCK_TOKENS);
  const kvTransfers: EngineReading["kvTransfers"] = [
    { from: "device", to: "host", blocks: blocks(0.95 * offloads) },
    { from: "host", to: "disk", blocks: blocks(0.3 * offloads) },
    { from: "device", to: "remote", blocks: blocks(0.05 * offloads) },
    { from: "host", to: "device", blocks: blocks(0.8 * onboards) },
    { from: "disk", to: "device", blocks: blocks(0.17 * onboards) },
    { from: "remote", to: "device", blocks: blocks(0.03 * onboards) },
  ];
  const matchedTokens = blocks(onboards) * BLOCK_TOKENS;
  const counters = { matchedTokens, offloadRequests: Math.floor(offloads), onboardRequests: Math.floor(onboards) };
  return { engine: "kvbm", counters, kvTransfers };
}
