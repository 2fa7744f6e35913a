import { readdirSync, readFileSync } from "node:fs";
import { descendantsOf, statOf } from "./processes.ts";

const TICKS_PER_SECOND = 100;

/** Sums over a process and its descendants. One that ends meanwhile counts as nothing. */
function overTree(pid: number, read: (pid: number) => number) {
  return [pid, ...descendantsOf(pid)].reduce((sum, one) => {
    try {
      return sum + read(one);
    } catch {
      return sum;
    }
  }, 0);
}

/** Of every thread, to the nanosecond, and of children that have ended. */
export function cpuSeconds(pid: number) {
  return overTree(pid, (one) => {
    const threads = readdirSync(`/proc/${one}/task`).map((thread) =>
      Number.parseInt(readFileSync(`/proc/${one}/task/${thread}/schedstat`, "utf8"), 10),
    );
    const [childUser, childSystem] = statOf(one)!.slice(13, 15).map(Number);
    return (
      threads.reduce((sum, nanoseconds) => sum + nanoseconds / 1e9, 0) + (childUser + childSystem) / TICKS_PER_SECOND
    );
  });
}

/** In units of 10^6 bytes. */
export function pssMegabytes(pid: number) {
  return (
    overTree(
      pid,
      (one) => Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${one}/smaps_rollup`, "utf8"))![1]) * 1024,
    ) / 1e6
  );
}

export function openDescriptors(pid: number) {
  return overTree(pid, (one) => readdirSync(`/proc/${one}/fd`).length);
}
