/** The probe's time, in fractional milliseconds from the start of the run. */
export interface Timeline {
  now(): number;
  /** Returns the function that cancels it. */
  after(milliseconds: number, action: () => void): () => void;
  /** Ends what would otherwise go on for ever, which is the simulator's sampling. */
  close(): void;
}

/** Rejects with the signal's reason as soon as that aborts. */
export function sleep(timeline: Timeline, milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const cancel = timeline.after(milliseconds, () => {
      signal.removeEventListener("abort", onAbort);
      resolve();
    });
    function onAbort(): void {
      cancel();
      reject(signal.reason);
    }
    signal.addEventListener("abort", onAbort, { once: true });
  });
}

export function realTimeline(): Timeline {
  const origin = performance.now();
  return {
    now: () => performance.now() - origin,
    after(milliseconds, action) {
      const timer = setTimeout(action, Math.max(0, milliseconds));
      return () => clearTimeout(timer);
    },
    close() {},
  };
}
