import { type EngineCounters, type EngineReading, type Histogram, STAGES } from "../../model/engine.ts";
import type { EngineRates } from "../../model/workload.ts";
import { minus, per, plus } from "./arithmetic.ts";
import { EndCountedRate } from "./end-counted-rate.ts";

const RATE_WINDOW_MS = 10_000;
/** For percentiles and ratios, which need more events than a rate does. */
const RATIO_WINDOW_MS = 20_000;

/** An engine's power, integrated over the rounds in which it was known. */
export interface Meter {
  wattSeconds: number;
  seconds: number;
}

interface Point extends Meter, Pick<EngineReading, "counters" | "latency"> {
  at: number;
  offloaded?: number;
  onboarded?: number;
  peerFailures?: number;
}

/** The rates of those token counters that rise only when a request ends. */
type EndCountedRates = Partial<Record<keyof EngineCounters, number | undefined>>;

export interface RateTracker {
  /** `at` is the time of the reading, and `process` tells one run of the engine from the next where that is known. */
  update(reading: EngineReading, at: number, process: string | undefined, meter: Meter): EngineRates;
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
  const point: Point = { at, counters, latency, wattSeconds: meter.wattSeconds, seconds: meter.seconds };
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
  const tokenRate = (counter: keyof EngineCounters, since: Point): number | undefined =>
    counter in endCounted ? endCounted[counter] : per(gain(counter, since), (now.at - since.at) / 1000);
  const seconds = (now.at - recent.at) / 1000;
  const longSeconds = (now.at - earlier.at) / 1000;
  const metered = now.seconds - earlier.seconds;
  const watts = metered >= longSeconds / 2 ? per(now.wattSeconds - earlier.wattSeconds, metered) : undefined;
  const hitRatio = per(gain("prefixHitTokens", earlier), gain("prefixQueryTokens", earlier));
  const rates: EngineRates = {
    requestsPerSecond: per(gain("requests", recent), seconds),
    promptTokensPerSecond: tokenRate("promptTokens", recent),
    generatedTokensPerSecond: tokenRate("generatedTokens", recent),
    preemptionsPerSecond: per(gain("preemptions", recent), seconds),
    offloadBlocksPerSecond: per(minus(now.offloaded, recent.offloaded), seconds),
    onboardBlocksPerSecond: per(minus(now.onboarded, recent.onboarded), seconds),
    peerTransfersPerSecond: per(gain("peerTransfers", recent), seconds),
    peerTransferBytesPerSecond: per(gain("peerTransferBytes", recent), seconds),
    peerFailuresPerSecond: per(minus(now.peerFailures, recent.peerFailures), seconds),
    prefixHitRatio: hitRatio === undefined ? undefined : Math.min(1, hitRatio),
    joulesPerToken: per(watts, tokenRate("generatedTokens", earlier)),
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

export function rateTracker(): RateTracker {
  let points: Point[] = [];
  let run: string | undefined;
  let rates: EngineRates = {};
  const slowCounters = new Map<keyof EngineCounters, EndCountedRate>();

  const endCountedOf = (reading: EngineReading, at: number): EndCountedRates => {
    const endCounted: EndCountedRates = {};
    for (const counter of reading.countedAtEnd ?? []) {
      const rate = slowCounters.get(counter) ?? new EndCountedRate();
      slowCounters.set(counter, rate);
      endCounted[counter] = rate.update(at, reading.counters[counter], reading.requestsRunning);
    }
    return endCounted;
  };

  return {
    update(reading, at, process, meter) {
      const last = points.at(-1);
      if (last?.at === at) return rates;
      const now = pointOf(reading, at, meter);
      const replaced = run !== undefined && process !== undefined && process !== run;
      if (replaced || (last && wasReset(now, last))) {
        points = [];
        slowCounters.clear();
      }
      run = process ?? run;
      // Each window reaches back to the newest reading at or before its start.
      while (points[1] && at - points[1].at >= RATIO_WINDOW_MS) points.shift();
      const earlier = points[0];
      const recent = points.findLast((point) => at - point.at >= RATE_WINDOW_MS);
      const endCounted = endCountedOf(reading, at);
      rates = earlier ? ratesOf(now, recent ?? earlier, earlier, endCounted) : {};
      points.push(now);
      return rates;
    },
  };
}
