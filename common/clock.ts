export interface Clock {
  /** Monotonic milliseconds since the process started. Ages, deadlines and rates use only this. */
  now(): number;
  /** Unix milliseconds, for display. */
  wall(): number;
}

export const systemClock: Clock = {
  now: () => Math.round(performance.now()),
  wall: () => Date.now(),
};

/** How long a reading stays current: three of its source's intervals, and at least 5 s. */
export function maxAgeMs(intervalMs: number): number {
  return Math.max(3 * intervalMs, 5000);
}
