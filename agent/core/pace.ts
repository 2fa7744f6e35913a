import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 3;

/** Keeps long work from holding up scrapes: `if (pace.due()) await pace.rest()` between its steps. */
export class Pace {
  #since = performance.now();

  due(): boolean {
    return performance.now() - this.#since >= SLICE_MS;
  }

  async rest(): Promise<void> {
    await nextTurn();
    this.#since = performance.now();
  }
}
