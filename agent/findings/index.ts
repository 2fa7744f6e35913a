import type { Snapshot } from "../model/snapshot.ts";
import type { Slo } from "../settings/slo.ts";

/** Called once a round. Returns the snapshot with its `findings`, and each engine's `slo`. */
export type Judge = (snapshot: Snapshot) => Snapshot;

export function createJudge(_slo: Slo | undefined): Judge {
  return (snapshot) => snapshot;
}
