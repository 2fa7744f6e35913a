import { type ScheduledTask, schedule } from "node-cron";
import { SLOW_TIER_MS } from "../model/source.ts";

const GUARD_LEAD_MS = 50;
const JUMP_MS = 1000;

function wallOffset(): number {
  return Date.now() - performance.now();
}

/**
 * Calls `onBeat` every ten seconds, and returns the function that ends this.
 *
 * node-cron follows the wall clock: after a jump back it would sleep through the difference, and after a jump ahead
 * it would walk every missed beat at once. So a guard looks at the clock just before each beat, and starts over.
 */
export function startSlowTier(onBeat: () => void): () => void {
  let task: ScheduledTask;
  let guard: NodeJS.Timeout;
  let offset: number;

  function guardNextBeat(): void {
    const untilBeat = SLOW_TIER_MS - ((Date.now() + 2 * GUARD_LEAD_MS) % SLOW_TIER_MS) + 2 * GUARD_LEAD_MS;
    guard = setTimeout(() => {
      if (Math.abs(wallOffset() - offset) > JUMP_MS) {
        task.destroy();
        onBeat();
        begin();
      } else guardNextBeat();
    }, untilBeat - GUARD_LEAD_MS);
  }

  function begin(): void {
    offset = wallOffset();
    task = schedule(`*/${SLOW_TIER_MS / 1000} * * * * *`, onBeat, { timezone: "UTC", suppressMissedWarning: true });
    task.on("execution:missed", onBeat);
    guardNextBeat();
  }

  begin();
  return () => {
    clearTimeout(guard);
    task.destroy();
  };
}
