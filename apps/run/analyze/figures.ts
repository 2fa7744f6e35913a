// What is worked out for each kind of subject, and for which of those figures one direction is better.

import { type Device, LANES } from "../../../agent/model/device.ts";
import type { Stage } from "../../../agent/model/schemas/words.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Engine, Share } from "../../../agent/model/workload.ts";
import { sumOf } from "../../../common/figures.ts";
import * as text from "../../../common/text/format.ts";
import { SLOWDOWNS } from "../usage/device-account.ts";
import { type Measure, mean, peak, ratio, rise } from "./measures.ts";

export interface Figure {
  /** Its field in the JSON. */
  key: string;
  name: string;
  format(value: number | undefined): string;
  /** The smallest difference that is worth a sentence. A figure without one is not compared. */
  least?: number;
  /** Absent where neither direction is good by itself: a busier device may do more work, or the same work less well. */
  better?: "higher" | "lower";
  isKey?: boolean;
}

export interface MeasuredFigure<Subject> extends Figure {
  measure(): Measure<Subject>;
}

export type Values = Record<string, number | undefined>;

const BYTES = { format: text.formatBytes, least: 64 * 1024 * 1024 };
const SHARE = { format: text.formatPercent, least: 0.05 };
const WATTS = { format: text.formatWatts, least: 5 };

function slowedForPowerOrHeat({ throttled }: Device): number | undefined {
  return throttled && Number(SLOWDOWNS.some((reason) => throttled[reason]));
}

export const DEVICE_FIGURES: readonly MeasuredFigure<Device>[] = [
  { key: "meanUtilization", name: "utilization", ...SHARE, measure: mean((device) => device.utilization) },
  { key: "meanPowerWatts", name: "power", ...WATTS, measure: mean((device) => device.powerWatts) },
  {
    key: "energyJoules",
    name: "energy",
    format: text.formatJoules,
    measure: rise((device) => device.counters.energyJoules),
  },
  { key: "peakMemoryBytes", name: "peak memory", ...BYTES, measure: peak((device) => device.memoryUsedBytes) },
  {
    key: "peakCelsius",
    name: "peak temperature",
    format: text.formatCelsius,
    least: 5,
    measure: peak((device) => device.temperatureCelsius?.core),
  },
  { key: "throttledRatio", name: "time throttled", ...SHARE, better: "lower", measure: mean(slowedForPowerOrHeat) },
  {
    key: "downRatio",
    name: "time down",
    ...SHARE,
    least: 0.01,
    better: "lower",
    isKey: true,
    measure: mean((device) => (device.up ? 0 : 1)),
  },
];

export const LANE_FIGURES = LANES.map(
  (lane): MeasuredFigure<Device> => ({
    key: lane,
    name: `${lane} lane`,
    ...SHARE,
    measure: mean((device) => device.lanes?.[lane]),
  }),
);

export interface TimedEngine {
  engine: Engine;
  /** When its endpoint was read, which is the time base of its counters. */
  seconds: number | undefined;
}

function rateOf(counter: "generatedTokens" | "requests"): () => Measure<TimedEngine> {
  return ratio(
    ({ engine }) => engine.counters[counter],
    ({ seconds }) => seconds,
  );
}

function latency(stage: Stage, key: string, name: string): MeasuredFigure<TimedEngine> {
  const measure = ratio<TimedEngine>(
    ({ engine }) => engine.latency?.[stage]?.sum,
    ({ engine }) => engine.latency?.[stage]?.count,
  );
  return { key, name, format: text.formatSeconds, least: 0.001, better: "lower", measure };
}

function formatWith(unit: string): Figure["format"] {
  return (value) => (value === undefined ? text.ABSENT : `${text.formatNumber(value)} ${unit}`);
}

export const ENGINE_FIGURES: readonly MeasuredFigure<TimedEngine>[] = [
  {
    key: "generatedTokensPerSecond",
    name: "throughput",
    format: formatWith("tokens/s"),
    least: 1,
    better: "higher",
    isKey: true,
    measure: rateOf("generatedTokens"),
  },
  {
    key: "requestsPerSecond",
    name: "requests",
    format: formatWith("a second"),
    least: 0.05,
    measure: rateOf("requests"),
  },
  latency("ttft", "meanTtftSeconds", "time to first token"),
  latency("tpot", "meanTpotSeconds", "time per token"),
  latency("e2e", "meanE2eSeconds", "request time"),
  {
    key: "joulesPerToken",
    name: "energy per token",
    format: text.formatJoules,
    least: 0.01,
    better: "lower",
    measure: ratio(
      ({ engine }) => engine.energyJoules,
      ({ engine }) => engine.counters.generatedTokens,
    ),
  },
  { key: "peakKvUsage", name: "peak KV usage", ...SHARE, measure: peak(({ engine }) => engine.kvUsage) },
];

export const JOB_FIGURES: readonly MeasuredFigure<readonly Share[]>[] = [
  {
    key: "meanPowerWatts",
    name: "power",
    ...WATTS,
    measure: mean((shares) => sumOf(shares, (share) => share.powerWatts)),
  },
  {
    key: "peakMemoryBytes",
    name: "peak memory",
    ...BYTES,
    measure: peak((shares) => sumOf(shares, (share) => share.memoryBytes)),
  },
];

export function totalMemory({ devices }: Snapshot): number | undefined {
  return sumOf(devices, (device) => device.memoryUsedBytes);
}

export const NODE_FIGURES: readonly MeasuredFigure<Snapshot>[] = [
  { key: "peakMemoryBytes", name: "peak device memory", format: text.formatBytes, measure: peak(totalMemory) },
  { key: "meanHostCpuUtilization", name: "host CPU", ...SHARE, measure: mean(({ host }) => host.cpuUtilization) },
  { key: "peakHostMemoryBytes", name: "peak host memory", ...BYTES, measure: peak(({ host }) => host.memoryUsedBytes) },
];

/** Of the command that `run` measured. Only there is it known that a recording holds one whole piece of work. */
export const RUN_FIGURES: readonly Figure[] = [
  { key: "durationSeconds", name: "duration", format: text.formatSeconds, least: 0.2, better: "lower", isKey: true },
  { key: "energyJoules", name: "energy", format: text.formatJoules, least: 10, better: "lower" },
  { key: "peakMemoryBytes", name: "peak memory", ...BYTES, better: "lower" },
];
