import { readCgroup } from "../../access/procfs/cgroup.ts";
import { type ProcessStat, readStat } from "../../access/procfs/stat.ts";
import type { ProcessIdentity } from "../../model/process.ts";

const MAX_ANCESTORS = 32;
// These start an engine's server and its workers side by side. The second is TGI's, cut to the kernel's 15 bytes.
const LAUNCHER = /^(?:mpirun|mpiexec.*|orterun|orted|prterun|prted|hydra_pmi_proxy|text-generation)$/;

/** For one round: it reads an ancestor that many processes share only once. */
export function identifier(root: string): (pid: number) => ProcessIdentity | undefined {
  const stats = new Map<number, ProcessStat | undefined>();
  const statOf = (pid: number): ProcessStat | undefined => {
    if (!stats.has(pid)) stats.set(pid, readStat(root, pid));
    return stats.get(pid);
  };

  return (pid) => {
    const stat = statOf(pid);
    if (!stat || stat.kernelThread) return undefined;
    const ancestors: number[] = [];
    let parent = stat.parent;
    while (parent > 0 && ancestors.length < MAX_ANCESTORS && !ancestors.includes(parent)) {
      ancestors.push(parent);
      parent = statOf(parent)?.parent ?? 0;
    }
    const identity = { pid, startTime: stat.startTime, name: stat.name, ancestors, ...readCgroup(root, pid) };
    const launched = stat.parent > 0 && LAUNCHER.test(statOf(stat.parent)?.name ?? "");
    return launched ? { ...identity, launcher: stat.parent } : identity;
  };
}
