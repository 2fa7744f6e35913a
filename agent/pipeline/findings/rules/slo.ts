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

function whyUnknown(engine: Engine, stage: Stage): Engine["sloUnknown"] {
  const bucket = p95Bucket(engine, stage);
  if (!engine.latency?.[stage]) {
    const reported = STAGES.filter((one) => engine.latency?.[one]);
    const fix =
      reported.length > 0
        ? `Give --slo only stages that it reports: ${reported.join(", ")}.`
        : "If that stays so once it has served requests, measure its latency with `accelens probe`.";
    return { detail: `it reports no ${stage} histogram`, fix };
  }
  if (!bucket) {
    return { detail: `no request has recently passed its ${stage} stage`, fix: "Look again while it serves requests." };
  }
  const bounds = bucket.filter((bound) => bound > 0 && Number.isFinite(bound));
  const choices = bounds.map((bound) => `${stage}=${Number((1000 * bound).toPrecision(6))}ms`);
  return {
    detail: `the ${stage} limit lies inside the histogram bucket that holds the 95th percentile`,
    fix: `Give --slo a bound of that bucket: ${choices.join(" or ")}.`,
  };
}

export function withSlo(engine: Engine, slo: Slo): Engine {
  let state: SloState | undefined;
  let sloUnknown: Engine["sloUnknown"];
  for (const stage of STAGES) {
    const limit = slo[stage];
    // A prefill worker gives one token a request, and so has no time between tokens.
    if (limit === undefined || (engine.role === "prefill" && (stage === "tpot" || stage === "decode"))) continue;
    const own = stageState(engine, stage, limit);
    if (own === "violated") return { slo: own, ...engine };
    if (own === "unknown") sloUnknown ??= whyUnknown(engine, stage);
    if (state !== "unknown") state = own;
  }
  if (state === undefined) {
    sloUnknown = { detail: "a prefill worker has none of the stages in --slo", fix: "Add a limit for ttft." };
  }
  return { slo: state ?? "unknown", sloUnknown, ...engine };
}
