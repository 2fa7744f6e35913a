import {
  type EngineCounters,
  type EngineReading,
  type Histogram,
  type RoleSign,
  STAGES,
} from "../../../model/engine.ts";
import type { Group } from "./collect.ts";
import type { EngineTable, Gauge } from "./tables/table.ts";

/** What one engine, model and rank reported, under our names. */
export interface Figures {
  table: EngineTable;
  model?: string;
  rank?: string;
  role?: RoleSign;
  values: Map<string, number | Histogram>;
}

export function figuresOf({ tallies, ...identity }: Group): Figures {
  const values: Figures["values"] = new Map();
  for (const tally of [...tallies.values()].sort((a, b) => a.rule.preference - b.rule.preference)) {
    const { kind, figure } = tally.rule;
    if (values.has(figure)) continue;
    const value = kind === "histogram" ? tally.histogram() : tally.value();
    if (value !== undefined) values.set(figure, value);
  }
  return { ...identity, values };
}

/** Rounding can put a full cache a little over 1. Anything beyond that is in some other unit. */
function ratio(value: number | undefined): number | undefined {
  return value !== undefined && value <= 1.01 ? Math.min(value, 1) : undefined;
}

function times(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || b === undefined ? undefined : Math.round(a * b);
}

function over(a: number | undefined, b: number | undefined, round = (value: number) => value): number | undefined {
  return a === undefined || b === undefined ? undefined : round(a / b);
}

/** Engines report the cache in blocks, in tokens or as a ratio. Each is filled from the others where it can be. */
function cacheOf(gauge: (name: Gauge) => number | undefined): Partial<EngineReading> {
  // A size of 0 means that the cache is not set up yet.
  const size = (name: Gauge): number | undefined => ((gauge(name) ?? 0) >= 1 ? gauge(name) : undefined);
  const [kvBlockSizeTokens, tokens, usedTokens] = [
    size("kvBlockSizeTokens"),
    size("kvCapacityTokens"),
    gauge("kvUsedTokens"),
  ];
  const tokensPerBlock = gauge("stateBlockSize") === undefined ? kvBlockSizeTokens : undefined;
  const kvCapacityBlocks = size("kvCapacityBlocks") ?? (over(tokens, tokensPerBlock, Math.floor) || undefined);
  const usedBlocks = gauge("kvUsedBlocks") ?? over(usedTokens, tokensPerBlock, Math.ceil);
  const kvUsage = ratio(gauge("kvUsage") ?? over(usedTokens, tokens) ?? over(usedBlocks, kvCapacityBlocks));
  return {
    kvUsage,
    kvUsedBlocks: usedBlocks ?? times(kvUsage, kvCapacityBlocks),
    kvCapacityBlocks,
    kvBlockSizeTokens,
    kvCapacityTokens: tokens ?? times(kvCapacityBlocks, tokensPerBlock),
  };
}

export function readingOf({ table, model, rank, role, values }: Figures): EngineReading {
  const number = (name: string): number | undefined => {
    const value = values.get(name);
    return typeof value === "number" ? value : undefined;
  };
  const counters: EngineCounters = {
    requests: number("requests"),
    promptTokens: number("promptTokens"),
    generatedTokens: number("generatedTokens"),
    preemptions: number("preemptions"),
    prefixQueryTokens: number("prefixQueryTokens"),
    prefixHitTokens: number("prefixHitTokens"),
    matchedTokens: number("matchedTokens"),
    offloadRequests: number("offloadRequests"),
    onboardRequests: number("onboardRequests"),
  };
  const kvTransfers = (table.transfers ?? []).flatMap(({ from, to, name }) => {
    const blocks = number(name);
    return blocks === undefined ? [] : [{ from, to, blocks }];
  });
  const latency: EngineReading["latency"] = {};
  for (const stage of STAGES) {
    const value = values.get(stage);
    if (typeof value === "object") latency[stage] = value;
  }
  return {
    engine: table.engine,
    model,
    rank,
    role: role ?? (number("connectorUse") ? "unclear" : undefined),
    ...cacheOf(number),
    requestsRunning: number("requestsRunning"),
    requestsWaiting: number("requestsWaiting"),
    counters,
    kvTransfers: kvTransfers.length > 0 ? kvTransfers : undefined,
    latency: Object.keys(latency).length > 0 ? latency : undefined,
  };
}
