import type { ProcessIdentity } from "../model/process.ts";
import { readCgroup } from "../procfs/cgroup.ts";
import { readProcessFile } from "../procfs/read.ts";
import { type ProcessStat, readStat } from "../procfs/stat.ts";

const MAX_ANCESTORS = 32;
// These start an engine's server and its workers side by side. The second is TGI's, cut to the kernel's 15 bytes.
const LAUNCHER = /^(?:mpirun|mpiexec.*|orterun|orted|prterun|prted|hydra_pmi_proxy|text-generation)$/;

/** A partial copy of /proc may have no `stat`. */
function readWithoutStat(root: string, pid: number): ProcessStat | undefined {
  const status = readProcessFile(root, pid, "status") ?? "";
  const name = readProcessFile(root, pid, "comm")?.trimEnd() ?? /^Name:\s(.*)$/m.exec(status)?.[1];
  const parent = Number(/^PPid:\s+(\d{1,9})/m.exec(status)?.[1] ?? 0);
  return name === undefined ? undefined : { name, parent, startTime: 0, kernelThread: false };
}

/** For one round: it reads an ancestor that many processes share only once. */
export function identifier(root: string): (pid: number) => ProcessIdentity | undefined {
  const stats = new Map<number, ProcessStat | undefined>();
  const statOf = (pid: number): ProcessStat | undefined => {
    if (!stats.has(pid)) stats.set(pid, readStat(root, pid) ?? readWithoutStat(root, pid));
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
