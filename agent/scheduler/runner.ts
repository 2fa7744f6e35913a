import { type Clock, maxAgeMs } from "../../common/clock.ts";
import { messageOf } from "../../common/errors.ts";
import type { Log } from "../../common/log.ts";
import type { SourceStatus } from "../model/snapshot.ts";
import { type Facts, SLOW_TIER_MS, type Source, type SourceResult } from "../model/source.ts";
import { Journal } from "./journal.ts";

const DEFAULT_DEADLINE_MS = 10_000;

const STARTING: SourceResult = { state: "degraded", detail: "waiting for its first sample", warming: true };
const TIMED_OUT: SourceResult = {
  state: "failed",
  detail: "it timed out: its last reading is too old, and no new one has come",
  fix: "It is used again as soon as it answers.",
};

/** Any source can run out of descriptors, and its own advice would then point the wrong way. */
function fixFor({ state, detail = "", fix }: SourceResult): string | undefined {
  const isStarved = state !== "ok" && /\bE[MN]FILE\b/.test(detail);
  return isStarved ? "The agent is out of file descriptors: raise its limit (ulimit -n, LimitNOFILE)." : fix;
}

/** Keeps one source to its pace and deadline, and holds its latest result for as long as that is current. */
export class SourceRunner {
  readonly source: Source;
  readonly #roundMs: number;
  readonly #clock: Clock;
  readonly #journal: Journal;
  #result = STARTING;
  #resultAt = 0;
  #startedAt: number | undefined;
  #roundsSinceStart = 0;
  #lastSuccess: number | undefined;
  #durationSeconds: number | undefined;

  constructor(source: Source, roundMs: number, clock: Clock, log: Log) {
    this.source = source;
    this.#roundMs = roundMs;
    this.#clock = clock;
    this.#journal = new Journal(source.name, log);
  }

  /** Called once a round. `slowBeat` is true in the round after each beat of the slow tier. */
  isDue(slowBeat: boolean): boolean {
    this.#roundsSinceStart++;
    if (this.#startedAt !== undefined || this.#result.state === "disabled") return false;
    if (this.#result.warming || this.#result.waiting) return true;
    return this.#isSlow() ? slowBeat : this.#roundsSinceStart * this.#roundMs >= this.#intervalMs();
  }

  /** Takes one sample. Returns a promise, which never rejects, only when the source does. */
  sample(known: Facts): Promise<void> | undefined {
    const began = performance.now();
    this.#startedAt = this.#clock.now();
    this.#roundsSinceStart = 0;
    const accept = (result: SourceResult): void => {
      this.#result = result;
      this.#resultAt = this.#clock.now();
      this.#startedAt = undefined;
      this.#durationSeconds = Math.round((performance.now() - began) * 1000) / 1e6;
      if (result.state === "ok" || result.state === "degraded") this.#lastSuccess = this.#clock.wall();
    };
    const fail = (error: unknown): void => accept({ state: "failed", detail: messageOf(error) });
    try {
      const result = this.source.sample(known);
      if (result instanceof Promise) return result.then(accept, fail);
      accept(result);
    } catch (error) {
      fail(error);
    }
    return undefined;
  }

  /** The latest result, or a failure without facts once it is too old or its successor is overdue. */
  current(now: number): SourceResult {
    const overdue = now - (this.#startedAt ?? now) > (this.source.deadlineMs ?? DEFAULT_DEADLINE_MS);
    const expired = this.#result.facts !== undefined && now - this.#resultAt > maxAgeMs(this.#intervalMs());
    if (!overdue && !expired) return this.#result;
    return TIMED_OUT;
  }

  /** Also logs what changed since the last call. */
  report(now: number): SourceStatus {
    const result = this.current(now);
    const { state, detail, notes, driver } = result;
    const fix = fixFor(result);
    if (!result.warming) this.#journal.state(state, detail, fix);
    for (const note of notes ?? []) this.#journal.note(note);
    const source = this.source.name;
    return {
      source,
      state,
      detail,
      fix,
      notes,
      warming: result.warming || undefined,
      lastSuccess: this.#lastSuccess,
      durationSeconds: this.#durationSeconds,
      driver,
    };
  }

  #isSlow(): boolean {
    return this.source.interval === "slow" || this.#result.state === "absent";
  }

  #intervalMs(): number {
    const own = typeof this.source.interval === "number" ? this.source.interval : 0;
    return Math.max(this.#roundMs, this.#isSlow() ? SLOW_TIER_MS : own);
  }
}
