/** The probe's time, in fractional milliseconds from the start of the run. */
export interface Timeline {
  now(): number;
  /** Returns the function that cancels it. */
  after(milliseconds: number, action: () => void): () => void;
  /** Cancels all that is pending, and all that is asked for later. */
  close(): void;
}

export function sleep(timeline: Timeline, milliseconds: number): Promise<void> {
  return new Promise((resolve) => timeline.after(milliseconds, resolve));
}

export function realTimeline(): Timeline {
  const origin = performance.now();
  const pending = new Set<NodeJS.Timeout>();
  let closed = false;
  return {
    now: () => performance.now() - origin,
    after(milliseconds, action) {
      if (closed) return () => {};
      const cancel = (): void => {
        clearTimeout(timer);
        pending.delete(timer);
      };
      const timer = setTimeout(
        () => {
          cancel();
          action();
        },
        Math.max(0, milliseconds),
      );
      pending.add(timer);
      return cancel;
    },
    close() {
      closed = true;
      for (const timer of pending) clearTimeout(timer);
    },
  };
}
