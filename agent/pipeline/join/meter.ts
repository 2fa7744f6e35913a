import { per } from "./arithmetic.ts";

/** An engine's power, integrated over the rounds in which it was known. */
export interface Meter {
  wattSeconds: number;
  seconds: number;
  /** The time in which it was not known, after it had been known once. */
  missedSeconds: number;
}

/** Readings and rounds do not fall on the same instants, so a new engine's first window is only partly metered. */
const LEAST_METERED = 0.5;
const MOST_MISSED = 0.1;

/** The mean power between two readings of the meter that are `seconds` apart. Absent when it has a gap there. */
export function meanWatts(now: Meter, then: Meter, seconds: number): number | undefined {
  const metered = now.seconds - then.seconds;
  const missed = now.missedSeconds - then.missedSeconds;
  if (metered < LEAST_METERED * seconds || missed > MOST_MISSED * seconds) return undefined;
  return per(now.wattSeconds - then.wattSeconds, metered);
}
