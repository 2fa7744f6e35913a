/** A larger step is believed only once it has lasted. */
const LARGEST_STEP = 1e6;
/** Drivers answer all ones, in 32 bits or more, for a count that they could not read. */
const LARGEST_FIRST_COUNT = 2 ** 32 - 2;
/** Longer than the time between two reads of any counter, so that a second read has confirmed the first. */
const CONFIRMED_AFTER_MS = 30_000;
/** For this long after a fall, a return to the old count is taken for the end of a glitch. */
const LONGEST_DIP_MS = 600_000;

/** A fall of the driver's count, which is either a reset or a glitch. */
interface Dip {
  from: number;
  since: number;
  /** What has been added on the belief that it was a reset. */
  added: number;
}

/**
 * Follows a driver's count of events, such as errors, and never goes down. It starts at the driver's own figure.
 * After a reset the new count is added, but a count that dips and returns, or leaps and returns, adds nothing.
 */
export class EventCount {
  #total: number | undefined;
  #last = 0;
  #dip: Dip | undefined;
  #leapSince: number | undefined;
  #resetExpected = false;

  /** Takes a fall of the next reading for a reset at once. */
  expectReset(): void {
    this.#resetExpected = true;
  }

  count(value: number | undefined, at: number): number | undefined {
    if (value === undefined) return undefined;
    if (!this.#isBelievable(value, at)) return this.#total;
    this.#total = (this.#total ?? 0) + this.#newEvents(value, at);
    this.#last = value;
    this.#resetExpected = false;
    return this.#total;
  }

  #isBelievable(value: number, at: number): boolean {
    if (!(value >= 0) || value === 2 ** 32 - 1 || value >= 2 ** 48 - 1) return false;
    const limit = this.#total === undefined ? LARGEST_FIRST_COUNT : (this.#dip?.from ?? this.#last) + LARGEST_STEP;
    if (value <= limit) {
      this.#leapSince = undefined;
      return true;
    }
    this.#leapSince ??= at;
    return at - this.#leapSince >= CONFIRMED_AFTER_MS;
  }

  #newEvents(value: number, at: number): number {
    if (value < this.#last && this.#resetExpected) {
      this.#dip = undefined;
      return value;
    }
    if (value < this.#last) this.#dip ??= { from: this.#last, since: at, added: 0 };
    const dip = this.#dip;
    if (!dip) return value - this.#last;

    const dipMs = at - dip.since;
    if (value >= dip.from && dipMs <= LONGEST_DIP_MS) {
      this.#dip = undefined;
      return Math.max(0, value - dip.from - dip.added);
    }
    // A count that grows from its low value, or stays there, was reset.
    if (value <= this.#last && dipMs < CONFIRMED_AFTER_MS) return 0;
    const events = Math.max(0, value - dip.added);
    dip.added += events;
    if (value > this.#last || dipMs > LONGEST_DIP_MS) this.#dip = undefined;
    return events;
  }
}

/** One `EventCount` for each key, such as each kind of error. */
export class EventCounts {
  readonly #counts = new Map<string, EventCount>();

  expectReset(): void {
    for (const count of this.#counts.values()) count.expectReset();
  }

  count<T extends Partial<Record<string, number>>>(values: T | undefined, at: number): T | undefined {
    if (!values) return undefined;
    const totals: Partial<Record<string, number>> = {};
    for (const key in values) {
      const count = this.#counts.get(key) ?? new EventCount();
      this.#counts.set(key, count);
      totals[key] = count.count(values[key], at);
    }
    return totals as T;
  }
}
