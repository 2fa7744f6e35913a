import { SLOW_TIER_MS } from "../model/source.ts";

/**
 * Calls `onBeat` every ten seconds, and returns the function that ends this. Node's timers run on the monotonic clock,
 * so a jump of the wall clock neither skips a beat nor adds one.
 */
export function startSlowTier(onBeat: () => void): () => void {
  const timer = setInterval(onBeat, SLOW_TIER_MS);
  return () => clearInterval(timer);
}
