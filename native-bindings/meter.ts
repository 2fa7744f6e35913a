/** Monotonic milliseconds. `performance` would load more of Node than a driver process needs. */
export function now(): number {
  return process.uptime() * 1000;
}

export interface FunctionTiming {
  name: string;
  calls: number;
  totalMs: number;
  longestMs: number;
}

/** A number of calls, and the time that they took together. */
export interface CallsSpent {
  calls: number;
  ms: number;
}

/** Counts and times every call into a vendor's library. */
export class CallMeter {
  totalMs = 0;
  /** Called with the time at which each call returned. */
  onReturn: ((at: number) => void) | undefined;
  readonly #functions = new Map<string, FunctionTiming>();
  #unreported: CallsSpent = { calls: 0, ms: 0 };

  get functions(): FunctionTiming[] {
    return [...this.#functions.values()];
  }

  /** The calls since this was last asked. */
  takeSpent(): CallsSpent {
    const spent = this.#unreported;
    this.#unreported = { calls: 0, ms: 0 };
    return spent;
  }

  /** Notes a call that began at `began` and has just returned. */
  record(name: string, began: number): void {
    const ended = now();
    const tookMs = ended - began;
    let timing = this.#functions.get(name);
    if (!timing) {
      timing = { name, calls: 0, totalMs: 0, longestMs: 0 };
      this.#functions.set(name, timing);
    }
    timing.calls += 1;
    timing.totalMs += tookMs;
    timing.longestMs = Math.max(timing.longestMs, tookMs);
    this.#unreported.calls += 1;
    this.#unreported.ms += tookMs;
    this.totalMs += tookMs;
    this.onReturn?.(ended);
  }
}
