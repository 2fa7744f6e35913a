import type { ClusterFinding, Picture } from "../picture/types/index.ts";

/** Judges one picture, whose own `findings` are still empty. The worst comes first. */
export function findingsOf(picture: Picture): ClusterFinding[] {
  return picture.agentFindings.map((finding) => ({
    id: [finding.kind, finding.node, finding.device, finding.endpoint].join("|"),
    kind: finding.kind,
    severity: finding.severity,
    summary: finding.summary ?? `${finding.kind} on ${finding.device ?? finding.node}`,
    evidence: finding.evidence ?? [],
    cause: finding.advice ?? `The agent on ${finding.node} reports it.`,
    subjects: [...(finding.device ? [finding.device] : []), ...finding.pods],
    since: finding.since,
  }));
}
