import { STAGES, type Stage } from "../../../model/engine.ts";
import type { Slo } from "../../../model/slo.ts";
import type { Engine, SloState } from "../../../model/workload.ts";

/** The 95th percentile is above the first and at most the second: a histogram says no more than that. */
export function p95Bucket(engine: Engine, stage: Stage): [number, number] | undefined {
  const p95 = engine.rates.p95Seconds?.[stage];
  const bounds = engine.latency?.[stage]?.bounds;
  if (p95 === undefined || !bounds?.length) return undefined;
  // Whatever lies beyond the last bound is reported as that bound.
  if (p95 === bounds.at(-1)) return [p95, Number.POSITIVE_INFINITY];
  const index = bounds.findIndex((bound) => bound >= p95);
  return [bounds[index - 1] ?? 0, bounds[index] ?? Number.POSITIVE_INFINITY];
}

export function stageState(engine: Engine, stage: Stage, limit: number): SloState {
  const bucket = p95Bucket(engine, stage);
  if (!bucket) return "unknown";
  // A limit in milliseconds and a bound in seconds may differ in their last bits.
  const [above, atMost] = bucket.map((bound) => bound / limit);
  if (above !== undefined && above >= 1 - 1e-6) return "violated";
  return atMost !== undefined && atMost <= 1 + 1e-6 ? "met" : "unknown";
}

export function sloState(engine: Engine, slo: Slo): SloState {
  let state: SloState | undefined;
  for (const stage of STAGES) {
    const limit = slo[stage];
    // A prefill worker gives one token a request, and so has no time between tokens.
    if (limit === undefined || (engine.role === "prefill" && (stage === "tpot" || stage === "decode"))) continue;
    const own = stageState(engine, stage, limit);
    if (own === "violated") return own;
    if (state !== "unknown") state = own;
  }
  return state ?? "unknown";
}
