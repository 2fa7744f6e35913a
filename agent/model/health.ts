import type { Health } from "./schemas/health.ts";
import type { Snapshot } from "./schemas/snapshot.ts";
import type { HealthAction } from "./schemas/words.ts";

export type * from "./schemas/health.ts";
export type { HealthAction, Verdict } from "./schemas/words.ts";

/** An action that takes the node out of work. */
export type DrainAction = Exclude<HealthAction, "none">;

/** From the least thorough to the most. */
export const DRAIN_ACTIONS: readonly DrainAction[] = ["reset_gpu", "reboot", "service"];

export function mostThorough(actions: readonly (HealthAction | undefined)[]): DrainAction | undefined {
  return DRAIN_ACTIONS.findLast((action) => actions.includes(action));
}

/** Every view reads the verdict through this, so that an agent that gives none is never taken for a healthy one. */
export function healthOf({ health, agent }: Pick<Snapshot, "health" | "agent">): Health {
  if (health) return health;
  const summary = `This agent (${agent.version}) gives no verdict; upgrade it.`;
  return { verdict: "unknown", action: "none", reasons: [{ kind: "unreadable", summary }], blindSpots: [] };
}

/** `drain (reboot)`, `unknown`, `ok`, or `ok (blind: kernel-log)`. */
export function verdictInWords({ verdict, action, blindSpots }: Health): string {
  if (verdict === "drain") return `drain (${action})`;
  if (verdict !== "ok" || blindSpots.length === 0) return verdict;
  return `ok (blind: ${[...new Set(blindSpots.map(({ source }) => source))].join(", ")})`;
}
