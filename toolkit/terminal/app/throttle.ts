/** Calls `act` soon after each call, but at most once in `gapMs`. */
export function throttled(act: () => void, gapMs: number): () => void {
  let waiting = false;
  let last = Number.NEGATIVE_INFINITY;
  const run = (): void => {
    waiting = false;
    last = performance.now();
    act();
  };
  return () => {
    if (!waiting) setTimeout(run, Math.max(0, last + gapMs - performance.now()));
    waiting = true;
  };
}
