import { tidyTotal } from "./integral.ts";

/**
 * A first reading is not believed when it is more than this long at the highest possible rate, which is several times
 * any real one. The total then starts at 0, which costs no rate its truth.
 */
const LONGEST_UPTIME_SECONDS = 300 * 86_400;
/** A counter may have been read this much earlier than the time of its sample. */
const TIMING_SLACK_SECONDS = 15;
/** Drivers update a counter only a few times a second, so one that has stood for less than this is not stuck. */
const STUCK_AFTER_MS = 900;

interface CounterReading {
  value: number;
  at: number;
}

/** How far the counter has grown since `from`, unless it has not, or has grown faster than it can. */
function growth(from: CounterReading | undefined, to: CounterReading, mostPerSecond: number): number | undefined {
  if (!from) return undefined;
  const amount = to.value - from.value;
  const possible = mostPerSecond * ((to.at - from.at) / 1000 + TIMING_SLACK_SECONDS);
  return amount > 0 && amount <= possible ? amount : undefined;
}

/**
 * Follows a driver's total of something that flows, such as energy, and never goes down. The driver's counter may
 * reset, dip, leap, stand still or be missing. For those times an estimate stands in, where there is one.
 */
export class Flow {
  #total: number | undefined;
  /** The last reading that was believed. */
  #trusted: CounterReading | undefined;
  #previous: CounterReading | undefined;
  /** What estimates have added since `#trusted`, and what they have yet to add. */
  #estimated = 0;
  #heldBack = 0;

  /** `estimate` is the amount since the previous call by another measure, such as power multiplied by time. */
  follow(value: number | undefined, at: number, mostPerSecond: number, estimate?: number): number | undefined {
    if (value === undefined) return estimate === undefined ? undefined : this.#addEstimate(estimate);
    const reading = { value, at };
    const sinceTrusted = growth(this.#trusted, reading, mostPerSecond);
    const sincePrevious = growth(this.#previous, reading, mostPerSecond);
    this.#previous = reading;

    if (this.#total === undefined && value <= mostPerSecond * LONGEST_UPTIME_SECONDS)
      return this.#trust(reading, value);
    // The counter has covered the time of any dip or gap, for which the estimates have already paid.
    if (sinceTrusted !== undefined && sinceTrusted >= this.#estimated) {
      return this.#trust(reading, sinceTrusted - this.#estimated);
    }
    // Two readings in a row that fit each other show that the counter now runs from a new start.
    if (sincePrevious !== undefined) return this.#trust(reading, sincePrevious);

    if (value === this.#trusted?.value && at - this.#trusted.at < STUCK_AFTER_MS) {
      this.#heldBack += estimate ?? 0;
      return this.#add(0);
    }
    return this.#total === undefined && estimate === undefined ? undefined : this.#addEstimate(estimate ?? 0);
  }

  #trust(reading: CounterReading, amount: number): number {
    this.#trusted = reading;
    this.#estimated = 0;
    this.#heldBack = 0;
    return this.#add(amount);
  }

  #addEstimate(estimate: number): number {
    const amount = estimate + this.#heldBack;
    this.#heldBack = 0;
    this.#estimated += amount;
    return this.#add(amount);
  }

  #add(amount: number): number {
    this.#total = (this.#total ?? 0) + (amount > 0 && Number.isFinite(amount) ? amount : 0);
    return tidyTotal(this.#total);
  }
}
