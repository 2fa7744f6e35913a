import type { Clock } from "./clock.ts";

/**
 * Spaces out retries: the wait doubles with each failure, up to `longestMs`. Where a retry is costly, `inOutageMs`
 * lets that limit rise in a long outage, to a tenth of the outage so far.
 */
export class Backoff {
  readonly #clock: Clock;
  readonly #firstMs: number;
  readonly #longestMs: number;
  readonly #inOutageMs: number;
  #waitMs = 0;
  #failingSince: number | undefined;
  #dueAt = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock, firstMs: number, longestMs: number, inOutageMs = longestMs) {
    this.#clock = clock;
    this.#firstMs = firstMs;
    this.#longestMs = longestMs;
    this.#inOutageMs = inOutageMs;
  }

  get due(): boolean {
    return this.#clock.now() >= this.#dueAt;
  }

  /** The length of the wait that the last failure began, for a caller that sleeps rather than asks. */
  get waitMs(): number {
    return this.#waitMs;
  }

  /** `longestMs` replaces the usual limit for this failure, where some failures deserve longer waits than others. */
  failed(longestMs = this.#longestMs): void {
    const now = this.#clock.now();
    this.#failingSince ??= now;
    const limitMs = Math.max(longestMs, Math.min((now - this.#failingSince) / 10, this.#inOutageMs));
    this.#waitMs = Math.min(Math.max(2 * this.#waitMs, this.#firstMs), limitMs);
    this.#dueAt = now + this.#waitMs;
  }

  reset(): void {
    this.#waitMs = 0;
    this.#failingSince = undefined;
    this.#dueAt = Number.NEGATIVE_INFINITY;
  }
}
