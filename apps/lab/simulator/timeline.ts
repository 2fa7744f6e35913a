import type { Timeline } from "../client/timeline.ts";

interface Event {
  at: number;
  action(): void;
}

/** Time that jumps to the next event as soon as nothing is left to do, so that an hour of load takes seconds. */
export function simulatedTimeline(): Timeline {
  /** Latest first. */
  const events: Event[] = [];
  let now = 0;
  let state: "idle" | "running" | "closed" = "idle";

  // One event for each turn of the event loop: the promises that it resolves run before time moves again.
  const advance = (): void => {
    if (state === "closed") return;
    const next = events.pop();
    if (!next) {
      state = "idle";
      return;
    }
    now = next.at;
    next.action();
    setImmediate(advance);
  };

  return {
    now: () => now,
    after(milliseconds, action) {
      const event = { at: now + Math.max(0, milliseconds), action };
      events.splice(events.findLastIndex((other) => other.at > event.at) + 1, 0, event);
      if (state === "idle") {
        state = "running";
        setImmediate(advance);
      }
      return () => {
        const at = events.indexOf(event);
        if (at >= 0) events.splice(at, 1);
      };
    },
    close() {
      state = "closed";
    },
  };
}
