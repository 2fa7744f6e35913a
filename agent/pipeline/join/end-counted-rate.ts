import { type Meter, meanWatts } from "./meter.ts";

/** From a moment at which the engine was idle, a window this long is true. */
const AFTER_IDLE_MS = 10_000;
/** Otherwise requests straddle the window's start, and it takes a longer one for that to matter little. */
const WHILE_BUSY_MS = 60_000;

/** A reading at which the counter was up to date with some request: one had just ended, or none was running. */
interface Mark {
  at: number;
  count: number;
  isIdle: boolean;
  meter?: Meter;
}

/**
 * The rate of a counter that rises only when a request ends. Between two arbitrary readings such a counter shows 0
 * during a long reply and a burst after it, so the rate is taken between readings at which it had caught up.
 */
export class EndCountedRate {
  /** The mean power over the same time as the latest rate. */
  watts: number | undefined;
  #marks: Mark[] = [];
  #last: number | undefined;

  /** Absent while the engine may be working and too little has ended to tell how fast. */
  update(
    at: number,
    count: number | undefined,
    requestsRunning: number | undefined,
    meter?: Meter,
  ): number | undefined {
    this.watts = undefined;
    if (count === undefined) return undefined;
    const isIdle = requestsRunning === 0;
    if (isIdle || count > (this.#last ?? count)) this.#marks.push({ at, count, isIdle, meter });
    this.#last = count;

    const end = this.#marks.at(-1);
    if (!end || at - end.at > WHILE_BUSY_MS) return undefined;
    const isFarEnough = (mark: Mark): boolean => end.at - mark.at >= (mark.isIdle ? AFTER_IDLE_MS : WHILE_BUSY_MS);
    this.#marks = this.#marks.slice(Math.max(0, this.#marks.findLastIndex(isFarEnough)));
    const [start] = this.#marks;
    if (!start || start === end || (end.count === start.count && !isIdle)) return undefined;
    this.watts = end.meter && start.meter && meanWatts(end.meter, start.meter, (end.at - start.at) / 1000);
    return (1000 * (end.count - start.count)) / (end.at - start.at);
  }
}
