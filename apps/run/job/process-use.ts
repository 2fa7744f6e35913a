import { readSmallFile } from "../../../agent/access/procfs/files.ts";
import { TICK_MS } from "../../../agent/access/procfs/stat.ts";

export interface ProcessUse {
  parent: number;
  group: number;
  ownCpuSeconds: number;
  /** Of the children that it has waited for, and of theirs. */
  childrenCpuSeconds: number;
}

/** From `/proc/PID/stat`, as proc_pid_stat(5) lays it out. It is `undefined` once the process is gone. */
export function readProcessUse(pid: number): ProcessUse | undefined {
  const text = readSmallFile(`/proc/${pid}/stat`);
  if (!text) return undefined;
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  const field = (numberInManual: number): number => Number(fields[numberInManual - 3]);
  return {
    parent: field(4),
    group: field(5),
    ownCpuSeconds: ((field(14) + field(15)) * TICK_MS) / 1000,
    childrenCpuSeconds: ((field(16) + field(17)) * TICK_MS) / 1000,
  };
}
