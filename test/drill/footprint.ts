// Memory and descriptors over a long drill.
import { readdirSync } from "node:fs";
import { median } from "simple-statistics";
import { openDescriptors, privateMegabytes, pssMegabytes } from "../support/cost.ts";
import { descendantsOf } from "../support/processes.ts";
import type { Violation } from "./checks.ts";

const PERIODS = 10;
const MEMORY_GROWTH = 1.1;
const DESCRIPTOR_GROWTH = 3;

export function footprintOf(pid: number) {
  const all = [pid, ...descendantsOf(pid)];
  return {
    mainMegabytes: privateMegabytes(pid),
    mainDescriptors: readdirSync(`/proc/${pid}/fd`).length,
    allMegabytes: all.reduce((sum, one) => sum + privateMegabytes(one), 0),
    allDescriptors: openDescriptors(pid),
    pssMegabytes: pssMegabytes(pid),
    processes: all.length,
  };
}

export type Footprint = ReturnType<typeof footprintOf>;

/** The medians of each tenth of the samples. */
export function periodsOf(samples: Footprint[]): Footprint[] {
  return Array.from({ length: PERIODS }, (_, period) => {
    const own = samples.filter((_, index) => Math.floor((index * PERIODS) / samples.length) === period);
    return Object.fromEntries(Object.keys(own[0]).map((key) => [key, median(own.map((one) => one[key]))])) as Footprint;
  });
}

/**
 * The main process lives through every fault, so its last period is held against its third, when it has warmed up.
 * Faults replace the others, so all of them together are held against the first period without faults.
 */
export function checkGrowth(periods: Footprint[], faultyShare: number): Violation[] {
  const [warm, calm, last] = [periods[2], periods[Math.ceil(faultyShare * PERIODS)], periods[PERIODS - 1]];
  const limits: [keyof Footprint, number][] = [
    ["mainMegabytes", warm.mainMegabytes * MEMORY_GROWTH],
    ["mainDescriptors", warm.mainDescriptors + DESCRIPTOR_GROWTH],
    ["allMegabytes", calm.allMegabytes * MEMORY_GROWTH],
    ["allDescriptors", calm.allDescriptors + DESCRIPTOR_GROWTH],
  ];
  return limits
    .filter(([key, limit]) => last[key] > limit)
    .map(([key, limit]) => ({ invariant: "growth", detail: `${key} is ${last[key]}, above ${limit.toFixed(1)}` }));
}
