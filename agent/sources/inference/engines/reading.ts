import { type EngineCounters, type EngineReading, STAGES } from "../../../model/engine.ts";
import type { EveryField } from "../../../model/every-field.ts";
import { type Figures, numberOf } from "./figures.ts";
import type { Rule } from "./rules.ts";
import type { Gauge } from "./tables/table.ts";

/** The text of the `HELP` line of the series that a rule found, if the body has one. */
export type HelpOf = (rule: Rule) => string | undefined;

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

/** A size of 0 means that the engine has not set itself up yet. */
function sizeIn(figures: Figures, name: Gauge): number | undefined {
  const size = numberOf(figures, name);
  return size !== undefined && size >= 1 ? size : undefined;
}

/** Engines report the cache in blocks, in tokens or as a ratio. Each is filled from the others where it can be. */
function cacheOf(figures: Figures): Partial<EngineReading> {
  const gauge = (name: Gauge): number | undefined => numberOf(figures, name);
  const kvBlockSizeTokens = sizeIn(figures, "kvBlockSizeTokens");
  const tokens = sizeIn(figures, "kvCapacityTokens");
  const usedTokens = gauge("kvUsedTokens");
  const tokensPerBlock = gauge("stateBlockSize") === undefined ? kvBlockSizeTokens : undefined;
  const kvCapacityBlocks =
    sizeIn(figures, "kvCapacityBlocks") ?? (over(tokens, tokensPerBlock, Math.floor) || undefined);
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

/** vLLM counted its prefix cache in blocks before 0.9, and then in tokens under the same names. Its help text says which. */
function prefixTokens(figures: Figures, figure: keyof EngineCounters, helpOf: HelpOf): number | undefined {
  const value = numberOf(figures, figure);
  const rule = figures.values.get(figure)?.rule;
  if (!rule?.mayCountBlocks) return value;
  const help = helpOf(rule) ?? "";
  if (/blocks/i.test(help)) return times(value, sizeIn(figures, "kvBlockSizeTokens"));
  if (/tokens/i.test(help)) return value;
  // Every prompt token is looked up, so far fewer look-ups than prompt tokens cannot be tokens.
  const lookUps = numberOf(figures, "prefixQueryTokens") ?? Infinity;
  return 2 * lookUps < (numberOf(figures, "promptTokens") ?? 0) ? undefined : value;
}

function countersOf(figures: Figures, helpOf: HelpOf): EveryField<EngineCounters> {
  const counter = (name: keyof EngineCounters): number | undefined => numberOf(figures, name);
  return {
    requests: counter("requests"),
    promptTokens: counter("promptTokens"),
    generatedTokens: counter("generatedTokens"),
    progress: counter("progress"),
    preemptions: counter("preemptions"),
    prefixQueryTokens: prefixTokens(figures, "prefixQueryTokens", helpOf),
    prefixHitTokens: prefixTokens(figures, "prefixHitTokens", helpOf),
    matchedTokens: counter("matchedTokens"),
    offloadRequests: counter("offloadRequests"),
    onboardRequests: counter("onboardRequests"),
    peerTransfers: counter("peerTransfers"),
    peerTransferBytes: counter("peerTransferBytes"),
    peerTransferSeconds: counter("peerTransferSeconds"),
    peerTransferFailures: counter("peerTransferFailures"),
    peerNotificationFailures: counter("peerNotificationFailures"),
    peerExpiredRequests: counter("peerExpiredRequests"),
  };
}

export function engineReadingOf(figures: Figures, helpOf: HelpOf): EngineReading {
  const { table, model, rank, role, values } = figures;
  const gauge = (name: Gauge): number | undefined => numberOf(figures, name);
  const kvTransfers = (table.transfers ?? []).flatMap(({ from, to, name }) => {
    const blocks = numberOf(figures, name);
    return blocks === undefined ? [] : [{ from, to, blocks }];
  });
  const latency: EngineReading["latency"] = {};
  for (const stage of STAGES) {
    const amount = values.get(stage)?.amount;
    if (typeof amount === "object") latency[stage] = amount;
  }
  const countedAtEnd = (["promptTokens", "generatedTokens"] as const).filter((name) => values.get(name)?.rule.atEnd);
  const awake = gauge("awake");
  return {
    engine: table.engine,
    model,
    rank,
    role: role ?? (gauge("connectorUse") ? "unclear" : undefined),
    ...cacheOf(figures),
    requestsRunning: gauge("requestsRunning"),
    requestsWaiting: gauge("requestsWaiting"),
    requestsAwaitingKv: gauge("requestsAwaitingKv"),
    slots: sizeIn(figures, "slots"),
    asleep: awake === undefined ? undefined : awake === 0,
    counters: countersOf(figures, helpOf),
    countedAtEnd: countedAtEnd.length > 0 ? countedAtEnd : undefined,
    kvTransfers: kvTransfers.length > 0 ? kvTransfers : undefined,
    latency: Object.keys(latency).length > 0 ? latency : undefined,
  };
}
