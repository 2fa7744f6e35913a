import { readdirSync } from "node:fs";
import { readText } from "../../../agent/access/procfs/files.ts";
import { readStatus } from "../../../agent/access/procfs/status.ts";
import { plus } from "../../../agent/pipeline/join/arithmetic.ts";
import { larger } from "../usage/mean.ts";
import { readProcessUse } from "./process-use.ts";

/** Its value lists the runs that a process is part of, which are several when one is inside another. */
const MARK_VARIABLE = "ACCELENS_RUN_IDS";
/** A driver's list of processes can be this much older than ours. */
const REMEMBER_ENDED_MS = 5000;
const HOST_USE_PERIOD_MS = 500;

function listProcesses(): Set<number> {
  return new Set(readdirSync("/proc").map(Number).filter(Number.isInteger));
}

function cpuSecondsOfOurChildren(): number {
  return readProcessUse(process.pid)?.childrenCpuSeconds ?? 0;
}

/**
 * The command and all that descends from it. A process stays a member when its parent ends. One whose parent had ended
 * before we looked is known by a variable that it has inherited.
 */
export class ProcessTree {
  peakHostMemoryBytes: number | undefined;
  readonly #mark = `${process.pid}-${Date.now()}`;
  #known = new Set<number>();
  #command: number | undefined;
  readonly #members = new Set<number>();
  readonly #endedAt = new Map<number, number>();
  /** The CPU time of members that have left the tree, for which the command therefore never waits. */
  readonly #orphanCpuSeconds = new Map<number, number>();
  #childrenCpuSecondsBefore = 0;
  #hostUseReadAt = Number.NEGATIVE_INFINITY;

  /** Call this just before the command starts. It returns the command's environment. */
  prepare(): NodeJS.ProcessEnv {
    this.#known = listProcesses();
    this.#childrenCpuSecondsBefore = cpuSecondsOfOurChildren();
    const outer = process.env[MARK_VARIABLE];
    return { ...process.env, [MARK_VARIABLE]: outer ? `${outer},${this.#mark}` : this.#mark };
  }

  adopt(command: number): void {
    this.#command = command;
    this.#members.add(command);
    this.#known.add(command);
  }

  has(pid: number): boolean {
    return this.#members.has(pid) || this.#endedAt.has(pid);
  }

  /** The members that were running at the last look. */
  get running(): number[] {
    return [...this.#members];
  }

  /** Looks for processes that have begun or ended. Only a new one costs a read. */
  refresh(now: number): void {
    if (this.#command === undefined) return;
    // The sampler's own tools are our children too, and what they have used so far must not count.
    this.#childrenCpuSecondsBefore = cpuSecondsOfOurChildren();
    const present = listProcesses();
    for (const pid of this.#members) {
      if (present.has(pid)) continue;
      this.#members.delete(pid);
      this.#endedAt.set(pid, now);
    }
    for (const [pid, at] of this.#endedAt)
      if (present.has(pid) || now - at > REMEMBER_ENDED_MS) this.#endedAt.delete(pid);
    const newcomers = new Set([...present].filter((pid) => !this.#known.has(pid)));
    this.#known = present;
    for (const pid of newcomers) this.#examine(pid, newcomers);
    if (now - this.#hostUseReadAt < HOST_USE_PERIOD_MS) return;
    this.#hostUseReadAt = now;
    this.#readHostUse();
  }

  /**
   * Call this as soon as the command has ended. The kernel has then added the CPU time of its whole tree to that of our
   * children, as it does for `time`.
   */
  finalCpuSeconds(): number {
    const waitedFor = cpuSecondsOfOurChildren() - this.#childrenCpuSecondsBefore;
    if (this.#command !== undefined) this.#members.delete(this.#command);
    this.#readHostUse();
    return [...this.#orphanCpuSeconds.values()].reduce((sum, seconds) => sum + seconds, waitedFor);
  }

  #examine(pid: number, unexamined: Set<number>): void {
    unexamined.delete(pid);
    const parent = readProcessUse(pid)?.parent;
    if (parent === undefined || parent === process.pid) return;
    if (unexamined.has(parent)) this.#examine(parent, unexamined);
    if (this.#members.has(parent)) this.#members.add(pid);
    else this.#admitIfMarked(pid).catch(() => {});
  }

  async #admitIfMarked(pid: number): Promise<void> {
    if (!(await readText(`/proc/${pid}/environ`))?.includes(this.#mark) || !this.#known.has(pid)) return;
    this.#members.add(pid);
  }

  #readHostUse(): void {
    let memoryBytes: number | undefined;
    for (const pid of this.#members) {
      const use = readProcessUse(pid);
      if (!use) continue;
      memoryBytes = plus(memoryBytes, readStatus("/proc", pid).residentBytes);
      const isOrphan = pid !== this.#command && !this.#members.has(use.parent);
      if (isOrphan) this.#orphanCpuSeconds.set(pid, use.ownCpuSeconds + use.childrenCpuSeconds);
    }
    this.peakHostMemoryBytes = larger(this.peakHostMemoryBytes, memoryBytes);
  }
}
