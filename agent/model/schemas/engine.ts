import type * as z from "zod/mini";
import { boolean, byWord, list, number, object, optional, text, word } from "./fields.ts";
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
  /** Rises with each batch that the engine computes, also in the middle of a prompt. Its unit is the engine's own. */
  progress: optional(number),
  preemptions: optional(number),
  prefixQueryTokens: optional(number),
  prefixHitTokens: optional(number),
  matchedTokens: optional(number),
  offloadRequests: optional(number),
  onboardRequests: optional(number),
  /** KV transfers between a prefill and a decode engine that succeeded, with their size and their time. */
  peerTransfers: optional(number),
  peerTransferBytes: optional(number),
  peerTransferSeconds: optional(number),
  peerTransferFailures: optional(number),
  /** The other side could not be told of a transfer. With SGLang, the handshake before one failed. */
  peerNotificationFailures: optional(number),
  /** Requests whose blocks a prefill engine gave up, because no decode engine fetched them in time. */
  peerExpiredRequests: optional(number),
});
/** The engine's own totals. They start again when it restarts, and fall for no other reason. */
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
  /** Those of `requestsWaiting` that wait for another engine's KV blocks, and not for room in this one. */
  requestsAwaitingKv: optional(number),
  /** The most requests that it runs at once. */
  slots: optional(number),
  /** It has put its model aside while it is idle, and loads it again when it is needed. */
  asleep: optional(boolean),
  /** The flag or variable that keeps it off the accelerators, such as `--n-gpu-layers 0`. */
  cpuSetting: optional(text),
  /** The memory that the engine says its model takes, and the part of that which is on accelerators. */
  modelBytes: optional(number),
  modelDeviceBytes: optional(number),
  counters: engineCountersSchema,
  /** The counters that rise only when a request ends, so that they stand still during a long reply. */
  countedAtEnd: optional(list(word<keyof EngineCounters>())),
  kvTransfers: optional(list(kvTransferSchema)),
  /** In seconds. */
  latency: optional(byWord(word<Stage>(), histogramSchema)),
});
/** One model and data-parallel rank of one engine. `engine`, `model` and `rank` are unique within an endpoint. */
export interface EngineReading extends z.infer<typeof engineReadingSchema> {}
