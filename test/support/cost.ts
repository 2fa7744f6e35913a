import { readdirSync, readFileSync } from "node:fs";
import koffi from "koffi";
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

const clockGetTime = koffi.load("libc.so.6").func("int clock_gettime(int clock, void *time)");

/** From each process's CPU clock, which unlike /proc is exact and includes threads that have ended; and of ended children. */
export function cpuSeconds(pid: number) {
  return overTree(pid, (one) => {
    const time = new BigInt64Array(2);
    if (clockGetTime((~one << 3) | 2, time) !== 0) return 0;
    const [childUser, childSystem] = statOf(one)!.slice(13, 15).map(Number);
    return Number(time[0]) + Number(time[1]) / 1e9 + (childUser + childSystem) / TICKS_PER_SECOND;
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

/** Of one process. Unlike PSS, this does not change when other Node processes start or end. */
export function privateMegabytes(pid: number) {
  try {
    return (Number(/^RssAnon:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) * 1024) / 1e6;
  } catch {
    return 0;
  }
}

export function openDescriptors(pid: number) {
  return overTree(pid, (one) => readdirSync(`/proc/${one}/fd`).length);
}
