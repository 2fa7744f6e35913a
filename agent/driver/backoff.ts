import type { Clock } from "../core/clock.ts";

/** Spaces out retries: the wait doubles with each failure, up to a limit. */
export class Backoff {
  readonly #clock: Clock;
  readonly #firstMs: number;
  readonly #longestMs: number;
  #waitMs = 0;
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
    this.#waitMs = Math.min(Math.max(2 * this.#waitMs, this.#firstMs), this.#longestMs);
    this.#dueAt = this.#clock.now() + this.#waitMs;
  }

  reset(): void {
    this.#waitMs = 0;
    this.#dueAt = Number.NEGATIVE_INFINITY;
  }
}
