import { formatNumber, formatPercent, formatSeconds } from "../../../../common/text/format.ts";
import { STAGES } from "../../../model/engine.ts";
import type { Engine } from "../../../model/workload.ts";
import { atLeast, ENGINES, type Rule, readings } from "./rule.ts";
import { p95Bucket, stageState } from "./slo.ts";

const KV_FULL = 0.9;

function nameOf({ engine, rank, endpoint }: Engine): string {
  return `${engine}${rank === undefined || rank === "0" ? "" : ` rank ${rank}`} at ${endpoint}`;
}

export const kvPressure: Rule<Engine> = {
  kind: "kv_pressure",
  scope: ENGINES,
  when: `KV cache usage is at least ${formatPercent(KV_FULL)}, and requests wait or are being preempted.`,
  severity: "warning",
  holdSeconds: 15,
  atAGlance: true,
  clearSeconds: 10,
  check(engine, _round, margin) {
    const { kvUsage, requestsWaiting, rates } = engine;
    if (!atLeast(kvUsage, KV_FULL - margin) || (!requestsWaiting && !rates.preemptionsPerSecond)) return undefined;
    return {
      severity: "warning",
      summary: `The KV cache of ${nameOf(engine)} is full, and requests are held up.`,
      evidence: [
        ...readings(formatPercent, { "KV usage": kvUsage }),
        ...readings(formatNumber, { waiting: requestsWaiting, "preemptions a second": rates.preemptionsPerSecond }),
      ],
      advice:
        "Add a replica, give the cache more memory or a smaller data type, or limit context length and concurrency.",
    };
  },
};

export const sloViolated: Rule<Engine> = {
  kind: "slo_violated",
  scope: ENGINES,
  when: "The engine's SLO state is `violated`.",
  severity: "warning",
  // Longer than a request stays in the percentile's window, so one slow request cannot raise it.
  holdSeconds: 30,
  clearSeconds: 10,
  check(engine, { slo = {} }) {
    if (engine.slo !== "violated") return undefined;
    const missed = STAGES.filter((stage) => slo[stage] && stageState(engine, stage, slo[stage]) === "violated");
    return {
      severity: "warning",
      summary: `${nameOf(engine)} misses its ${missed.join(" and ")} objective.`,
      evidence: [
        ...missed.map(
          (stage) =>
            `p95 ${stage} above ${formatSeconds(p95Bucket(engine, stage)?.[0])}, objective ${formatSeconds(slo[stage])}`,
        ),
        ...readings(formatNumber, { running: engine.requestsRunning, waiting: engine.requestsWaiting }),
        ...readings(formatPercent, { "KV usage": engine.kvUsage }),
      ],
      advice: engine.requestsWaiting
        ? "Requests are queueing: add a replica, or shed load."
        : "Nothing is queueing, so the work itself is slow: check prompt lengths, the batch size and the devices' findings.",
    };
  },
};
