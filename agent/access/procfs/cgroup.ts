import type { ProcessIdentity } from "../../model/process.ts";
import { readSmallFile } from "./files.ts";

export type Membership = Pick<ProcessIdentity, "containerId" | "podUid" | "slurmJob">;

// systemd writes `_` for the dashes of a UID, and a static pod has a hash in its place.
const POD = /(?:^|-)pod([0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{32})(?:\.slice)?$/;
const CONTAINER = /(?:^|-)([0-9a-f]{64})(?:\.scope)?$/;
const SLURM_ROOT = /^slurm(?:_.+)?$|slurmstepd\.scope$/;
// Slurm 26.05 names a job's cgroup by its SLUID.
const SLURM_JOB = /^(?:job_(\d{1,20})|(s[0-9A-Z]{13}))$/;

function membershipOf(path: string): Membership {
  const found: Membership = {};
  let underSlurm = false;
  // With mixed cgroup drivers the last part is `SLICE:RUNTIME:ID`.
  for (const segment of path.split(/[/:]/)) {
    const uid = POD.exec(segment)?.[1];
    const id = segment.includes("conmon-") ? undefined : CONTAINER.exec(segment)?.[1];
    if (uid) {
      // A container above a pod is the node itself, as in kind.
      delete found.containerId;
      found.podUid = uid.replaceAll("_", "-");
    } else if (id) {
      // What a pod's container runs inside itself still belongs to that container.
      if (!found.podUid || !found.containerId) found.containerId = id;
    } else if (underSlurm) {
      const [, number, sluid] = SLURM_JOB.exec(segment) ?? [];
      const job = number ?? sluid;
      if (job) found.slurmJob = job;
    } else underSlurm = SLURM_ROOT.test(segment);
  }
  return found;
}

/** Reads cgroup v1, v2 and hybrid files. Controllers can disagree, and the one that says most is taken. */
export function parseCgroup(text: string): Membership {
  let best: Membership = {};
  for (const line of text.split("\n")) {
    const found = membershipOf(line.slice(line.indexOf("/") + 1).trim());
    if (Object.keys(found).length > Object.keys(best).length) best = found;
  }
  return best;
}

/** `undefined` when the file cannot be read, `{}` for a process of the host itself. */
export function readCgroup(root: string, pid: number): Membership | undefined {
  const text = readSmallFile(`${root}/${pid}/cgroup`);
  return text === undefined ? undefined : parseCgroup(text);
}
