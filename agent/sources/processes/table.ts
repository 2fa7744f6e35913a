import { type Stats, statSync } from "node:fs";
import type { ProcessIdentity } from "../../model/process.ts";
import { identifier } from "./identify.ts";

// A running process can change its name, parent or cgroup, though it seldom does.
const REREAD_AFTER_MS = 10_000;
const REREADS_PER_ROUND = 100;

export interface Entry {
  /** Kept after the process has ended, for as long as its PID is still reported. */
  identity?: ProcessIdentity;
  /** When this PID was found to belong to another process than before. */
  reusedAt?: number;
  /** The caller caches its look at the process's open files here. It is forgotten when the process is read again. */
  holdsDevice?: boolean;
  readAt: number;
  inode?: number;
  modified?: number;
}

function markOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/**
 * Identities by PID, checked each round for one system call a process: the kernel makes a new inode for the files of
 * each new process, so an unchanged inode proves that the PID has not been reused.
 */
export function processTable(root: string): (pids: Iterable<number>, now: number) => ReadonlyMap<number, Entry> {
  let entries = new Map<number, Entry>();

  return (pids, now) => {
    const identify = identifier(root);
    const before = entries;
    entries = new Map();
    let rereads = REREADS_PER_ROUND;
    // Larger tables wait longer, so that each entry gets its turn.
    const dueAfter = REREAD_AFTER_MS * Math.max(1, before.size / REREADS_PER_ROUND);
    for (const pid of pids) {
      const old = before.get(pid);
      const mark = markOf(`${root}/${pid}/stat`) ?? markOf(`${root}/${pid}`);
      const same = old !== undefined && old.inode === mark?.ino && old.modified === mark?.mtimeMs;
      const isDue = same && mark !== undefined && now - old.readAt >= dueAfter && rereads > 0;
      if (isDue) rereads--;
      if (same && !isDue) {
        entries.set(pid, old);
        continue;
      }
      const identity = (mark && identify(pid)) ?? old?.identity;
      const reused = old?.identity !== undefined && old.identity.startTime !== identity?.startTime;
      entries.set(pid, {
        identity,
        reusedAt: reused ? now : old?.reusedAt,
        holdsDevice: mark ? undefined : old?.holdsDevice,
        readAt: now,
        inode: mark?.ino,
        modified: mark?.mtimeMs,
      });
    }
    return entries;
  };
}
