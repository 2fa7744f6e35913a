import { maxAgeMs } from "../../../common/clock.ts";
import { type Finding, SEVERITIES } from "../../model/finding.ts";
import type { Slo } from "../../model/slo.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Engine } from "../../model/workload.ts";
import { type Condition, NO_CONDITION } from "../verdict/condition.ts";
import { RULES } from "./rules/index.ts";
import type { Round } from "./rules/rule.ts";
import { withSlo } from "./rules/slo.ts";
import { watch } from "./watch.ts";

/** Called once a round. Returns the snapshot with its `findings`, and each engine's `slo`. */
export type Judge = (snapshot: Snapshot, condition?: Condition) => Snapshot;

function byDevice(engines: readonly Engine[]): Map<string, Engine[]> {
  const enginesOn = new Map<string, Engine[]>();
  for (const engine of engines) {
    for (const uuid of engine.devices) enginesOn.set(uuid, [...(enginesOn.get(uuid) ?? []), engine]);
  }
  return enginesOn;
}

/** Several ranks of an endpoint, or partitions of a device, can raise the same kind: the worst speaks for them. */
function worstFirst(findings: Finding[]): Finding[] {
  const worst = new Map<string, Finding>();
  for (const finding of findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))) {
    const key = `${finding.kind}/${finding.uuid ?? finding.device ?? finding.endpoint}`;
    if (!worst.has(key)) worst.set(key, finding);
  }
  return [...worst.values()];
}

export function createJudge(slo: Slo | undefined): Judge {
  const watches = RULES.map(watch);
  let lastAt: number | undefined;

  return (unjudged, condition = NO_CONDITION) => {
    const { at, agent } = unjudged;
    // Nothing was watched while the agent was paused, so a long gap must not count towards raising a finding.
    const seconds = Math.min(at - (lastAt ?? at), maxAgeMs(agent.intervalSeconds * 1000)) / 1000;
    lastAt = at;
    const engines = slo ? unjudged.engines.map((one) => withSlo(one, slo)) : unjudged.engines;
    const snapshot = { ...unjudged, engines };
    const round: Round = { snapshot, slo, condition, enginesOn: byDevice(engines) };
    const findings: Finding[] = [];
    for (const follow of watches) follow(round, seconds, findings);
    snapshot.findings = worstFirst(findings);
    return snapshot;
  };
}

/** For a command that ends before any cause could hold: adds what this one snapshot shows plainly, and says so. */
export function withGlance(snapshot: Snapshot): Snapshot {
  const round: Round = { snapshot, condition: NO_CONDITION, enginesOn: byDevice(snapshot.engines) };
  const glanced = RULES.filter((rule) => rule.atAGlance).flatMap(({ kind, scope, check }) =>
    scope.subjects(round).flatMap((subject): Finding[] => {
      const cause = check(subject, round, 0);
      if (!cause || cause.mayBeMomentary) return [];
      const { severity, summary, advice, action } = cause;
      const evidence = [...cause.evidence, "seen in one reading only"];
      return [{ kind, ...scope.names(subject), severity, summary, evidence, advice, action, since: snapshot.time }];
    }),
  );
  return { ...snapshot, findings: worstFirst([...snapshot.findings, ...glanced]) };
}
