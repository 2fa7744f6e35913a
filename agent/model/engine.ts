export const STAGES = ["queue", "prefill", "decode", "ttft", "tpot", "e2e"] as const;
export type Stage = (typeof STAGES)[number];

export type Role = "prefill" | "decode" | "both";
/** What one source knows of a role. `unclear` is a sign of disaggregation that does not name the side. */
export type RoleSign = Role | "unclear";
export type KvTier = "device" | "host" | "disk" | "remote";

export interface Histogram {
  /** Finite upper bounds, ascending. The `+Inf` bucket is `count`. */
  bounds: number[];
  /** Cumulative, one for each bound. */
  counts: number[];
  count: number;
  sum?: number;
}

/** The engine's own totals: they match its `/metrics` and reset when it does. */
export interface EngineCounters {
  requests?: number;
  promptTokens?: number;
  generatedTokens?: number;
  preemptions?: number;
  prefixQueryTokens?: number;
  prefixHitTokens?: number;
  matchedTokens?: number;
  offloadRequests?: number;
  onboardRequests?: number;
}

export interface KvTransfer {
  from: KvTier;
  to: KvTier;
  blocks: number;
}

/** One model and data-parallel rank of one engine. `engine`, `model` and `rank` are unique within an endpoint. */
export interface EngineReading {
  /** `vllm`, `sglang`, `kvbm`, … */
  engine: string;
  model?: string;
  rank?: string;
  role?: RoleSign;
  kvUsage?: number;
  kvUsedBlocks?: number;
  kvCapacityBlocks?: number;
  kvBlockSizeTokens?: number;
  kvCapacityTokens?: number;
  requestsRunning?: number;
  requestsWaiting?: number;
  counters: EngineCounters;
  kvTransfers?: KvTransfer[];
  /** In seconds. */
  latency?: Partial<Record<Stage, Histogram>>;
}

/** The first sign that names a role, else `unclear` if there is any sign. */
export function surest(...signs: (RoleSign | undefined)[]): RoleSign | undefined {
  return signs.find((sign) => sign && sign !== "unclear") ?? signs.find(Boolean);
}
