import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 3;

/** Keeps long work from holding up scrapes: `if (timeSlice.due()) await timeSlice.rest()` between its steps. */
export class TimeSlice {
  #since = performance.now();

  due(): boolean {
    return performance.now() - this.#since >= SLICE_MS;
  }

  async rest(): Promise<void> {
    await nextTurn();
    this.#since = performance.now();
  }
}
