import { formatNumber, formatPercent, formatSeconds } from "../../../../common/text/format.ts";
import { STAGES } from "../../../model/engine.ts";
import type { Engine } from "../../../model/workload.ts";
import { nameOf, remedy } from "./engine-advice.ts";
import { standsStill } from "./engine-stall.ts";
import { atLeast, ENGINES, type Rule, readings } from "./rule.ts";
import { p95Bucket, stageState } from "./slo.ts";

const KV_FULL = 0.9;

/** A busy engine always has a few requests that wait for its next step. They are no queue. */
const QUEUE_TO_RUNNING = 0.1;
/** In one reading of an engine that has room, fewer than these may have arrived a moment ago. */
const FEW_REQUESTS = 5;
const NOTICEABLE_WAIT_SECONDS = 0.5;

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
      advice: `Add a replica, or ${remedy(engine, "kv")}.`,
    };
  },
};

/** What keeps an engine from taking more requests, as the end of a sentence, and what to do about it. */
function limitOf(engine: Engine): { because: string; advice: string; isReached?: boolean } {
  const { slots, requestsRunning, kvUsage, rates } = engine;
  // More slots do not help an engine whose cache is full too, so that comes first.
  if (atLeast(kvUsage, KV_FULL) || rates.preemptionsPerSecond) {
    return {
      because: "because its KV cache is full",
      advice: `Add a replica, or ${remedy(engine, "kv")}.`,
      isReached: true,
    };
  }
  // llama.cpp defers a request for no other reason.
  if (engine.engine === "llamacpp" || (slots !== undefined && atLeast(requestsRunning, slots))) {
    return {
      because: "because all its slots are taken",
      advice: `Add a replica, or ${remedy(engine, "slots")}.`,
      isReached: true,
    };
  }
  const forCompute = `Add a replica, or ${remedy(engine, "compute")}.`;
  const forSlots = `If the number of running requests never changes, that is its limit: ${remedy(engine, "slots")}.`;
  if (kvUsage === undefined) {
    const advice = slots === undefined ? `${forSlots} ${forCompute}` : forCompute;
    return { because: "for a reason that its figures do not show", advice };
  }
  if (slots === undefined) {
    return { because: "for compute or for slots, since its KV cache has room", advice: `${forSlots} ${forCompute}` };
  }
  return { because: "for compute, since it has free slots and its KV cache has room", advice: forCompute };
}

export const engineQueueing: Rule<Engine> = {
  kind: "engine_queueing",
  scope: ENGINES,
  when: `Requests wait for room, and they number at least ${formatPercent(QUEUE_TO_RUNNING)} of those that run. Not when the engine works off such a queue within ${NOTICEABLE_WAIT_SECONDS} s, and not for requests that wait for another engine's KV blocks.`,
  severity: "warning",
  holdSeconds: 30,
  presence: 0.9,
  atAGlance: true,
  clearSeconds: 10,
  check(engine, { snapshot }, margin) {
    const { requestsRunning, requestsWaiting = 0, requestsAwaitingKv = 0, slots, kvUsage, rates } = engine;
    const queued = requestsWaiting - requestsAwaitingKv;
    if (queued <= 0 || queued < (QUEUE_TO_RUNNING - margin) * (requestsRunning ?? 0)) return undefined;
    // By Little's law, the mean wait is the length of the queue divided by the rate at which requests leave it.
    if (queued < NOTICEABLE_WAIT_SECONDS * (rates.requestsPerSecond ?? 0)) return undefined;
    if (engine.asleep || standsStill(engine, snapshot)) return undefined;
    const { because, advice, isReached } = limitOf(engine);
    return {
      severity: "warning",
      summary: `Requests wait in ${nameOf(engine)} ${because}.`,
      evidence: [
        ...readings(formatNumber, { waiting: queued, running: requestsRunning, slots }),
        ...readings(formatPercent, { "KV usage": kvUsage }),
        ...readings(formatSeconds, { "p95 queue": rates.p95Seconds?.queue, "no token for": rates.standstillSeconds }),
      ],
      advice,
      mayBeMomentary: !isReached && queued < FEW_REQUESTS,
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
