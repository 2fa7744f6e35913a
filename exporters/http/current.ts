import type { Agent } from "../../agent/model/agent.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import { maxAgeMs, systemClock } from "../../common/clock.ts";

const WAIT_MS = 3000;

function isStale({ at, agent }: Snapshot): boolean {
  return systemClock.now() - at > maxAgeMs(agent.intervalSeconds * 1000);
}

/**
 * Calls `use` with the latest snapshot. Just after the start, or after the process was suspended, it first waits
 * for the round that is under way. Old readings are refused rather than served as current.
 */
export function withCurrent<T>(agent: Agent, use: (snapshot: Snapshot) => T | Promise<T>): T | Promise<T> {
  if (agent.ready() && !isStale(agent.snapshot())) return use(agent.snapshot());
  return agent.next(WAIT_MS).then((snapshot) => {
    if (agent.ready() && isStale(snapshot)) throw Object.assign(new Error("sampling has stalled"), { statusCode: 503 });
    return use(snapshot);
  });
}
