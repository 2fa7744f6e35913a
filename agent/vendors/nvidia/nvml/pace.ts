import type { Clock } from "../../../../common/clock.ts";
import type { DriverUse } from "../../../model/snapshot.ts";
import type { RoundReport } from "./messages.ts";

/** The most of its time that the agent spends inside the driver, whose locks the user's work needs too. */
const LARGEST_SHARE = 0.5;
/** The weight of the latest round in the mean, which lets one slow round pass. */
const SMOOTHING = 0.3;

/** What the agent costs the driver, and how far apart the rounds have to be for that to stay bearable. */
export class DriverPace {
  readonly intervalMs: number;
  /** How long the driver takes for a simple call. */
  usualCallMs = 0;
  readonly #clock: Clock;
  #roundMs: number | undefined;
  #roundsFollowed = 0;
  #roundBeganAt = Number.NEGATIVE_INFINITY;
  #calls = 0;
  #spentMs = 0;

  constructor(clock: Clock, intervalMs: number) {
    this.#clock = clock;
    this.intervalMs = intervalMs;
  }

  /** The time between two rounds: a whole number of intervals. */
  get periodMs(): number {
    return Math.max(1, Math.ceil((this.#roundMs ?? 0) / LARGEST_SHARE / this.intervalMs)) * this.intervalMs;
  }

  get isStretched(): boolean {
    return this.periodMs > this.intervalMs;
  }

  /** The first round reads everything and so says nothing about the pace. The second one does. */
  get awaitsSecondRound(): boolean {
    return this.#roundsFollowed === 1;
  }

  /** Samples come once an interval, but not exactly, so half an interval early is on time. */
  get roundIsDue(): boolean {
    return !this.isStretched || this.#clock.now() - this.#roundBeganAt >= this.periodMs - this.intervalMs / 2;
  }

  get use(): DriverUse {
    return { calls: this.#calls, seconds: Math.round(this.#spentMs * 1000) / 1e6, periodSeconds: this.periodMs / 1000 };
  }

  beginRound(): void {
    this.#roundBeganAt = this.#clock.now();
  }

  /** For the report of any driver process. */
  addCalls({ spent }: RoundReport): void {
    this.#calls += spent.calls;
    this.#spentMs += spent.ms;
  }

  /** For the report of the process that reads the healthy GPUs. */
  follow({ driverMs, usualCallMs }: RoundReport): void {
    this.#roundsFollowed += 1;
    this.usualCallMs = usualCallMs ?? this.usualCallMs;
    if (driverMs === undefined) return;
    this.#roundMs = SMOOTHING * driverMs + (1 - SMOOTHING) * (this.#roundMs ?? driverMs);
  }
}
