import type { EngineReading } from "../../model/engine.ts";
import type { EngineRates } from "../../model/workload.ts";

/** Gauges lag by less than a reading, so the requests that they wrongly show ended within the last two. */
const READINGS_OF_LAG = 2;

/** The cache fills while a long prompt is read in chunks, which shows work before any counter does. */
function signsOfWork({ counters, kvUsage, latency }: EngineReading): (number | undefined)[] {
  const { generatedTokens, promptTokens, progress, peerTransfers } = counters;
  return [generatedTokens, promptTokens, progress, peerTransfers, latency?.e2e?.count, kvUsage];
}

/** Times how long an engine has had requests without any sign of work on them. */
export class Standstill {
  #signs: (number | undefined)[] = [];
  #since: number | undefined;
  /** The count of ended requests at each of the latest readings that showed work, and at the one before them. */
  #ended: number[] = [];

  /** Empty while it works, has no requests, or counts neither its tokens nor its batches. */
  update(reading: EngineReading, at: number): Pick<EngineRates, "standstillSeconds" | "requestsMayHaveEnded"> {
    const { counters, latency, requestsRunning = 0, requestsWaiting = 0 } = reading;
    const signs = signsOfWork(reading);
    const hasWorked = signs.some((sign, index) => sign !== this.#signs[index]);
    this.#signs = signs;
    const ended = latency?.e2e?.count ?? counters.requests ?? 0;
    if (hasWorked) this.#ended = [...this.#ended.slice(-READINGS_OF_LAG), ended];

    const requests = requestsRunning + requestsWaiting;
    if (requests === 0 || reading.asleep || (counters.generatedTokens ?? counters.progress) === undefined) {
      this.#since = undefined;
      return {};
    }
    if (hasWorked || this.#since === undefined) this.#since = at;
    if (at <= this.#since) return {};
    const latelyEnded = ended - (this.#ended[0] ?? ended);
    return { standstillSeconds: (at - this.#since) / 1000, requestsMayHaveEnded: latelyEnded >= requests || undefined };
  }
}
