import { type EngineCounters, type EngineReading, type Histogram, STAGES } from "../../model/engine.ts";
import type { EngineRates } from "../../model/workload.ts";
import { minus, per, plus } from "./arithmetic.ts";
import { EndCountedRate } from "./end-counted-rate.ts";
import { type Meter, meanWatts } from "./meter.ts";
import { Standstill } from "./standstill.ts";

const RATE_WINDOW_MS = 10_000;
/** For percentiles and ratios, which need more events than a rate does. */
const RATIO_WINDOW_MS = 20_000;

/** The two sides of joules per token, over the same time. */
export interface Effort {
  watts?: number;
  tokensPerSecond?: number;
}

export interface Tracked {
  rates: EngineRates;
  effort: Effort;
}

interface Point extends Pick<EngineReading, "counters" | "latency"> {
  at: number;
  meter: Meter;
  offloaded?: number;
  onboarded?: number;
  peerFailures?: number;
}

/** The rates of those token counters that rise only when a request ends. */
type EndCountedRates = Partial<Record<keyof EngineCounters, number | undefined>>;

export interface RateTracker {
  /** `at` is the time of the reading, and `process` tells one run of the engine from the next where that is known. */
  update(reading: EngineReading, at: number, process: string | undefined, meter: Meter): Tracked;
}

function sameBounds(a: Histogram, b: Histogram): boolean {
  return a.bounds.length === b.bounds.length && a.bounds.every((bound, index) => bound === b.bounds[index]);
}

/** As Prometheus's `histogram_quantile`: linear within a bucket, and the last bound for anything beyond it. */
function p95(now: Histogram, then: Histogram): number | undefined {
  const rank = 0.95 * (now.count - then.count);
  if (rank <= 0 || !sameBounds(now, then)) return undefined;
  let lower = 0;
  let below = 0;
  for (const [index, bound] of now.bounds.entries()) {
    const upTo = (now.counts[index] ?? 0) - (then.counts[index] ?? 0);
    if (upTo >= rank) return Math.min(bound, lower + ((bound - lower) * (rank - below)) / (upTo - below));
    lower = bound;
    below = upTo;
  }
  return now.bounds.at(-1);
}

function pointOf(reading: EngineReading, at: number, meter: Meter): Point {
  const { counters, latency } = reading;
  const point: Point = { at, counters, latency, meter: { ...meter } };
  const { peerTransferFailures, peerNotificationFailures, peerExpiredRequests } = counters;
  point.peerFailures = plus(plus(peerTransferFailures, peerNotificationFailures), peerExpiredRequests);
  // A block that moves on from host to disk has left the device already.
  for (const { from, to, blocks } of reading.kvTransfers ?? []) {
    if (from === "device") point.offloaded = plus(point.offloaded, blocks);
    if (to === "device") point.onboarded = plus(point.onboarded, blocks);
  }
  return point;
}

/** Whether any total went down or went missing: differences across that mean nothing. */
function wasReset(now: Point, then: Point): boolean {
  const fell = (after: number | undefined, before = 0): boolean => (after ?? 0) < before;
  const counters = Object.keys(then.counters) as (keyof EngineCounters)[];
  return (
    now.at < then.at ||
    fell(now.offloaded, then.offloaded) ||
    fell(now.onboarded, then.onboarded) ||
    counters.some((counter) => fell(now.counters[counter], then.counters[counter])) ||
    STAGES.some((stage) => fell(now.latency?.[stage]?.count, then.latency?.[stage]?.count))
  );
}

function ratesOf(now: Point, recent: Point, earlier: Point, endCounted: EndCountedRates): EngineRates {
  const gain = (counter: keyof EngineCounters, since: Point): number | undefined =>
    minus(now.counters[counter], since.counters[counter]);
  const seconds = (now.at - recent.at) / 1000;
  const tokenRate = (counter: keyof EngineCounters): number | undefined =>
    counter in endCounted ? endCounted[counter] : per(gain(counter, recent), seconds);
  const hitRatio = per(gain("prefixHitTokens", earlier), gain("prefixQueryTokens", earlier));
  const rates: EngineRates = {
    requestsPerSecond: per(gain("requests", recent), seconds),
    promptTokensPerSecond: tokenRate("promptTokens"),
    generatedTokensPerSecond: tokenRate("generatedTokens"),
    preemptionsPerSecond: per(gain("preemptions", recent), seconds),
    offloadBlocksPerSecond: per(minus(now.offloaded, recent.offloaded), seconds),
    onboardBlocksPerSecond: per(minus(now.onboarded, recent.onboarded), seconds),
    peerTransfersPerSecond: per(gain("peerTransfers", recent), seconds),
    peerTransferBytesPerSecond: per(gain("peerTransferBytes", recent), seconds),
    peerFailuresPerSecond: per(minus(now.peerFailures, recent.peerFailures), seconds),
    prefixHitRatio: hitRatio === undefined ? undefined : Math.min(1, hitRatio),
  };
  for (const stage of STAGES) {
    const after = now.latency?.[stage];
    const before = earlier.latency?.[stage];
    const value = after && before && p95(after, before);
    if (value === undefined) continue;
    rates.p95Seconds ??= {};
    rates.p95Seconds[stage] = value;
  }
  return rates;
}

function effortOf(now: Point, earlier: Point): Effort {
  const seconds = (now.at - earlier.at) / 1000;
  return {
    watts: meanWatts(now.meter, earlier.meter, seconds),
    tokensPerSecond: per(minus(now.counters.generatedTokens, earlier.counters.generatedTokens), seconds),
  };
}

export function rateTracker(): RateTracker {
  let points: Point[] = [];
  let run: string | undefined;
  let tracked: Tracked = { rates: {}, effort: {} };
  let standstill = new Standstill();
  const slowCounters = new Map<keyof EngineCounters, EndCountedRate>();

  const endCountedOf = (reading: EngineReading, { at, meter }: Point): EndCountedRates => {
    const endCounted: EndCountedRates = {};
    for (const counter of reading.countedAtEnd ?? []) {
      const rate = slowCounters.get(counter) ?? new EndCountedRate();
      slowCounters.set(counter, rate);
      endCounted[counter] = rate.update(at, reading.counters[counter], reading.requestsRunning, meter);
    }
    return endCounted;
  };

  return {
    update(reading, at, process, meter) {
      const last = points.at(-1);
      if (last?.at === at) return tracked;
      const now = pointOf(reading, at, meter);
      const replaced = run !== undefined && process !== undefined && process !== run;
      if (replaced || (last && wasReset(now, last))) {
        points = [];
        slowCounters.clear();
        standstill = new Standstill();
      }
      run = process ?? run;
      // Each window reaches back to the newest reading at or before its start.
      while (points[1] && at - points[1].at >= RATIO_WINDOW_MS) points.shift();
      const earlier = points[0];
      const recent = points.findLast((point) => at - point.at >= RATE_WINDOW_MS);
      const endCounted = endCountedOf(reading, now);
      const { standstillSeconds, requestsMayHaveEnded } = standstill.update(reading, at);
      points.push(now);
      if (!earlier) {
        tracked = { rates: {}, effort: {} };
        return tracked;
      }
      const rates = ratesOf(now, recent ?? earlier, earlier, endCounted);
      const effort =
        "generatedTokens" in endCounted
          ? { watts: slowCounters.get("generatedTokens")?.watts, tokensPerSecond: endCounted.generatedTokens }
          : effortOf(now, earlier);
      rates.joulesPerToken = per(effort.watts, effort.tokensPerSecond);
      rates.standstillSeconds = standstillSeconds;
      rates.requestsMayHaveEnded = requestsMayHaveEnded;
      tracked = { rates, effort };
      return tracked;
    },
  };
}
