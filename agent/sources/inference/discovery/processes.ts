import { readdirSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import type { TimeSlice } from "../../../../common/time-slice.ts";
import { obstacleOf, readLink } from "../../../access/procfs/files.ts";
import { readStat } from "../../../access/procfs/stat.ts";

/** A process is read again this many passes apart, in case its PID was reused or it changed namespace. */
const REFRESH_PASSES = 60;
const MAX_DEPTH = 32;
/** Up to this many processes, a listing is so short that handing it to another thread would cost more than it saves. */
const FEW_PROCESSES = 1000;

export interface Process {
  pid: number;
  parent: number;
  startTime: number;
  /** Equal for processes of one network namespace. Absent for a kernel thread. */
  network?: string;
  /** The pass that first saw it. */
  since: number;
  /** Its descriptors were found closed to us. */
  closed?: boolean;
}

export function networkKeyOf(folder: string): string | undefined {
  try {
    // Each namespace has socket tables of its own, and anyone may look at those.
    return readLink(`${folder}/ns/net`) ?? `table:${statSync(`${folder}/net/tcp`).ino}`;
  } catch (error) {
    obstacleOf(error);
    return undefined;
  }
}

/** The node's processes. On a steady node a pass costs one directory listing. */
export class ProcessTable {
  readonly root: string;
  readonly #processes = new Map<number, Process>();
  #children: Map<number, number[]> | undefined;
  pass = 0;

  constructor(root: string) {
    this.root = root;
  }

  async refresh(timeSlice: TimeSlice): Promise<void> {
    const isSmall = this.pass > 0 && this.#processes.size <= FEW_PROCESSES;
    const names = isSmall ? readdirSync(this.root) : await readdir(this.root);
    // A name that is no number, such as `self`, becomes 0.
    const pids = new Set(Uint32Array.from(names, Number).sort());
    this.pass++;
    this.#children = undefined;
    if (timeSlice.due()) await timeSlice.rest();
    for (const pid of this.#processes.keys()) if (!pids.has(pid)) this.#processes.delete(pid);
    for (const pid of pids) {
      const known = this.#processes.get(pid);
      // A container's first process changes namespace just after it starts.
      const isYoung = known?.since === this.pass - 1 && this.pass > 2;
      if (pid === 0 || (known && !isYoung && (pid + this.pass) % REFRESH_PASSES !== 0)) continue;
      this.#read(pid, known);
      if (timeSlice.due()) await timeSlice.rest();
    }
  }

  #read(pid: number, known: Process | undefined): void {
    const stat = readStat(this.root, pid);
    if (!stat) return;
    const { parent, startTime } = stat;
    const network = stat.kernelThread ? undefined : networkKeyOf(`${this.root}/${pid}`);
    const since = known?.startTime === startTime ? known.since : this.pass;
    this.#processes.set(pid, { pid, parent, startTime, network, since, closed: stat.kernelThread });
  }

  get(pid: number): Process | undefined {
    return this.#processes.get(pid);
  }

  /** Oldest first. */
  all(): Iterable<Process> {
    return this.#processes.values();
  }

  /** The process and its ancestors, nearest first. */
  lineage(pid: number): number[] {
    const pids: number[] = [];
    for (let one = this.get(pid); one && pids.length < MAX_DEPTH; one = this.get(one.parent)) pids.push(one.pid);
    return pids;
  }

  /** The process, its ancestors, its descendants and its siblings, in that order. */
  relatives(pid: number): number[] {
    const descendants = new Set([pid]);
    for (const one of descendants) for (const child of this.#childrenOf(one)) descendants.add(child);
    const parent = this.get(pid)?.parent;
    return [...new Set([...this.lineage(pid), ...descendants, ...(parent ? this.#childrenOf(parent) : [])])];
  }

  #childrenOf(pid: number): readonly number[] {
    if (!this.#children) {
      this.#children = new Map();
      for (const { pid, parent } of this.all()) {
        const siblings = this.#children.get(parent) ?? [];
        siblings.push(pid);
        this.#children.set(parent, siblings);
      }
    }
    return this.#children.get(pid) ?? [];
  }
}
