import type { EngineReading } from "../../model/engine.ts";

/** The cache fills while a long prompt is read in chunks, which shows work before any counter does. */
function signsOfWork({ counters, kvUsage, latency }: EngineReading): (number | undefined)[] {
  return [counters.generatedTokens, counters.promptTokens, counters.peerTransfers, latency?.e2e?.count, kvUsage];
}

/** Times how long an engine has had requests without any sign of work on them. */
export class Standstill {
  #signs: (number | undefined)[] = [];
  #since: number | undefined;

  /** In seconds. Absent while it works, has no requests, or does not count its tokens. */
  update(reading: EngineReading, at: number): number | undefined {
    const signs = signsOfWork(reading);
    const hasWorked = signs.some((sign, index) => sign !== this.#signs[index]);
    this.#signs = signs;
    const hasRequests = Boolean(reading.requestsRunning || reading.requestsWaiting);
    if (!hasRequests || reading.asleep || reading.counters.generatedTokens === undefined) {
      this.#since = undefined;
      return undefined;
    }
    if (hasWorked || this.#since === undefined) this.#since = at;
    return at > this.#since ? (at - this.#since) / 1000 : undefined;
  }
}
