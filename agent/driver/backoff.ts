import type { Clock } from "../core/clock.ts";

const LONG_OUTAGE_WAIT_MS = 60_000;

/**
 * Spaces out retries: the wait doubles with each failure, up to a limit. Each retry starts a process, so in a long
 * outage that limit rises to a tenth of the outage so far, as far as a minute.
 */
export class Backoff {
  readonly #clock: Clock;
  readonly #firstMs: number;
  readonly #longestMs: number;
  #waitMs = 0;
  #failingSince: number | undefined;
  #dueAt = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock, firstMs: number, longestMs: number) {
    this.#clock = clock;
    this.#firstMs = firstMs;
    this.#longestMs = longestMs;
  }

  get due(): boolean {
    return this.#clock.now() >= this.#dueAt;
  }

  failed(): void {
    const now = this.#clock.now();
    this.#failingSince ??= now;
    const limitMs = Math.max(this.#longestMs, Math.min((now - this.#failingSince) / 10, LONG_OUTAGE_WAIT_MS));
    this.#waitMs = Math.min(Math.max(2 * this.#waitMs, this.#firstMs), limitMs);
    this.#dueAt = now + this.#waitMs;
  }

  reset(): void {
    this.#waitMs = 0;
    this.#failingSince = undefined;
    this.#dueAt = Number.NEGATIVE_INFINITY;
  }
}
