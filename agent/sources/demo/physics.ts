import type { Job } from "../../model/demo.ts";
import { rounded, wave } from "./signal.ts";

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

/** A job's load on one device: devices that share a job differ a little, as real ones do. */
export function loadOf(job: Job, index: number, seconds: number): number {
  return job.load.at(seconds) * wave(0.975, 0.025, 7.3, index).at(seconds);
}

/** Heat follows the power drawn in the last 12 s. */
export function celsiusOf(jobs: readonly Job[], index: number, seconds: number): number {
  const heat = mean(jobs.map(({ load, power }) => (power * (load.total(seconds) - load.total(seconds - 12))) / 12));
  return Math.round(32 + (index % 3) + 42 * heat);
}

export function wattsOf(jobs: readonly Job[], index: number, seconds: number, idle: number, limit: number): number {
  return rounded(idle + (limit - idle) * mean(jobs.map((job) => job.power * loadOf(job, index, seconds))), 1);
}

/** What a job's worker takes of `capacity`, in whole MiB. */
export function bytesOf(job: Job, capacity: number): number {
  return Math.round((job.memory * capacity) / MIB) * MIB;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / Math.max(1, values.length);
}
