import type * as z from "zod/mini";
import { byWord, list, number, object, optional, text, word } from "./fields.ts";
import type { KvTier, RoleSign, Stage } from "./words.ts";

export const histogramSchema = object({
  /** Finite upper bounds, ascending. The `+Inf` bucket is `count`. */
  bounds: list(number),
  /** Cumulative, one for each bound. */
  counts: list(number),
  count: number,
  sum: optional(number),
});
export interface Histogram extends z.infer<typeof histogramSchema> {}

export const engineCountersSchema = object({
  requests: optional(number),
  promptTokens: optional(number),
  generatedTokens: optional(number),
  preemptions: optional(number),
  prefixQueryTokens: optional(number),
  prefixHitTokens: optional(number),
  matchedTokens: optional(number),
  offloadRequests: optional(number),
  onboardRequests: optional(number),
});
/** The engine's own totals: they match its `/metrics` and reset when it does. */
export interface EngineCounters extends z.infer<typeof engineCountersSchema> {}

export const kvTransferSchema = object({
  from: word<KvTier>(),
  to: word<KvTier>(),
  blocks: number,
});
export interface KvTransfer extends z.infer<typeof kvTransferSchema> {}

export const engineReadingSchema = object({
  /** `vllm`, `sglang`, `kvbm`, … */
  engine: text,
  model: optional(text),
  rank: optional(text),
  role: optional(word<RoleSign>()),
  kvUsage: optional(number),
  kvUsedBlocks: optional(number),
  kvCapacityBlocks: optional(number),
  kvBlockSizeTokens: optional(number),
  kvCapacityTokens: optional(number),
  requestsRunning: optional(number),
  requestsWaiting: optional(number),
  counters: engineCountersSchema,
  kvTransfers: optional(list(kvTransferSchema)),
  /** In seconds. */
  latency: optional(byWord(word<Stage>(), histogramSchema)),
});
/** One model and data-parallel rank of one engine. `engine`, `model` and `rank` are unique within an endpoint. */
export interface EngineReading extends z.infer<typeof engineReadingSchema> {}
