import { mean, median, quantile, sampleStandardDeviation } from "simple-statistics";
import type { History, Track } from "./history.ts";
import { byRank } from "./kinds.ts";
import type { Subject } from "./readings.ts";

export interface SeriesRow {
  subject: Subject;
  track: Track;
}

const SCOPES: readonly Subject["scope"][] = ["host", "device", "engine", "endpoint", "workload"];

/** Every series whose subject and label pass the filter. */
export function seriesRows(history: History, matches: (text: string) => boolean): SeriesRow[] {
  return [...history.subjects.values()]
    .sort((one, other) => SCOPES.indexOf(one.subject.scope) - SCOPES.indexOf(other.subject.scope))
    .flatMap(({ subject, tracks }) =>
      [...tracks.values()]
        .filter(({ kind }) => matches(`${subject.name} ${kind.label}`))
        .sort((one, other) => byRank(one.kind, other.kind))
        .map((track) => ({ subject, track })),
    );
}

export const STATISTICS = ["Now", "Mean", "Median", "Stddev", "Min", "Max", "p95"] as const;
export type Statistic = (typeof STATISTICS)[number];
export type Statistics = Partial<Record<Statistic, number>>;

/** The statistics of the window. Absent readings are left out, not counted as 0. */
export function statisticsOf(history: History, track: Track): Statistics {
  const values = history.valuesOf(track);
  if (values.length === 0) return { Now: track.now };
  const extremes = [...values, ...history.thinnedExtremesOf(track)];
  return {
    Now: track.now,
    Mean: mean(values),
    Median: median(values),
    Stddev: values.length > 1 ? sampleStandardDeviation(values) : undefined,
    Min: Math.min(...extremes),
    Max: Math.max(...extremes),
    p95: quantile(values, 0.95),
  };
}
