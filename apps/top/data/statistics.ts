import { mean, median, sampleStandardDeviation } from "simple-statistics";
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

export const STATISTICS = ["Now", "Mean", "Median", "Stddev"] as const;

/** In the order of `STATISTICS`. Absent readings are left out, not counted as 0. */
export function statisticsOf(history: History, track: Track): (number | undefined)[] {
  const values = history.valuesOf(track);
  if (values.length === 0) return [track.now, undefined, undefined, undefined];
  return [track.now, mean(values), median(values), values.length > 1 ? sampleStandardDeviation(values) : undefined];
}
