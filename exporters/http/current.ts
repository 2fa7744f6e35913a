import type { Agent } from "../../agent/model/agent.ts";
import type { Snapshot } from "../../agent/model/snapshot.ts";
import { maxAgeMs, systemClock } from "../../common/clock.ts";
import { StatusError } from "./status-error.ts";

const WAIT_MS = 3000;

function isStale({ at, agent }: Snapshot): boolean {
  return systemClock.now() - at > maxAgeMs(agent.intervalSeconds * 1000);
}

/**
 * The latest snapshot. Just after the start, or after the process was suspended, it first waits for the round that is
 * under way. Old readings are refused rather than served as current.
 */
export async function currentSnapshot(agent: Agent): Promise<Snapshot> {
  if (agent.ready() && !isStale(agent.snapshot())) return agent.snapshot();
  const snapshot = await agent.next(WAIT_MS);
  if (agent.ready() && isStale(snapshot)) throw new StatusError(503, "sampling has stalled");
  return snapshot;
}
