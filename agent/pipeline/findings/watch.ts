import type { Finding } from "../../model/finding.ts";
import { MARGIN, type Round, type Rule, USUAL_PRESENCE } from "./rules/rule.ts";

interface Case {
  /** Seconds with the cause, less a penalty for those without. */
  credit: number;
  secondsWithout: number;
  raised: boolean;
  seenIn: Round;
  finding: Finding;
}

/** Follows one rule from round to round, and adds what it has raised to `findings`. */
export function watch(rule: Rule): (round: Round, seconds: number, findings: Finding[]) => void {
  const { kind, scope, presence = USUAL_PRESENCE } = rule;
  // The penalty is chosen so that the credit stands still when the cause is seen for exactly `presence` of the time.
  const penalty = presence / (1 - presence);
  const cases = new Map<string, Case>();

  return (round, seconds, findings) => {
    for (const subject of scope.subjects(round)) {
      const key = scope.key(subject);
      const open = cases.get(key);
      const checked = rule.check(subject, round, open?.raised ? MARGIN : 0);
      if (!checked) continue;
      const { holdSeconds = rule.holdSeconds, mayBeMomentary: _, ...cause } = checked;
      const credit = open ? open.credit + seconds : 0;
      const since = cause.since ?? open?.finding.since ?? round.snapshot.time;
      const finding = { kind, ...scope.names(subject), ...cause, since };
      const raised = open?.raised || credit >= holdSeconds;
      cases.set(key, { credit, secondsWithout: 0, raised, seenIn: round, finding });
    }
    for (const [key, open] of cases) {
      if (open.seenIn !== round) {
        open.secondsWithout += seconds;
        if (seconds > 0) open.credit -= penalty * seconds;
        if (open.secondsWithout >= rule.clearSeconds || (!open.raised && open.credit < 0)) {
          cases.delete(key);
          continue;
        }
      }
      if (open.raised) findings.push(open.finding);
    }
  };
}
