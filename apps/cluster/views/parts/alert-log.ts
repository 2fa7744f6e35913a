import type { ClusterFinding, Picture } from "../../picture/types/index.ts";

export interface Alert {
  finding: ClusterFinding;
  since: number;
  /** When it was first missed. That is no proof of a repair, as its source may have become unreadable. */
  goneAt?: number;
}

const MOST_GONE = 200;

/** The findings of a picture, and after them those of earlier pictures that it no longer has. */
export function alertsAfter(earlier: readonly Alert[], picture: Picture): Alert[] {
  const open = new Map(earlier.filter(({ goneAt }) => goneAt === undefined).map((one) => [one.finding.id, one.since]));
  const current = picture.findings.map((finding) => ({
    finding,
    since: finding.since ?? open.get(finding.id) ?? picture.time,
  }));
  const ids = new Set(picture.findings.map(({ id }) => id));
  const gone = earlier
    .filter(({ finding }) => !ids.has(finding.id))
    .map((alert) => ({ ...alert, goneAt: alert.goneAt ?? picture.time }));
  return [...current, ...gone.slice(0, MOST_GONE)];
}
