// The invariants that a scrape has to keep whatever faults are under way.
import { seriesKey } from "../support/metrics.ts";
import { ALLOCATION_CURRENT_MS, CURRENT_MS, type Limits } from "./limits.ts";
import type { Series, Truth } from "./truth.ts";

export const INVARIANTS = [
  "failed scrape",
  "duplicate series",
  "counter went down",
  "stale value",
  "invented value",
  "healthy part missing",
  "no recovery",
  "process left",
  "growth",
] as const;

export interface Violation {
  invariant: (typeof INVARIANTS)[number];
  detail: string;
}

export interface Scrape {
  start: number;
  end: number;
  series: Series[];
  failure?: "timeout" | "error";
  /** How many lines repeated an earlier series. */
  duplicates: number;
}

/** No planted power is higher. */
const MAX_WATTS = 700;
/** A workload's totals start again when it has been away for a minute. */
const WORKLOAD_ABSENCE_MS = 55_000;

export const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
const show = ({ name, labels, value }: Series) => `${name}${JSON.stringify(labels)} ${value}`;

/** Scrapes must be given in order. Prometheus reconnects after a time-out, so patience covers that attempt too. */
export function failureCheck({ patienceMs }: Limits) {
  let slowSince: number | undefined;
  return ({ start, end, failure }: Scrape): Violation[] => {
    if (failure === "timeout") slowSince ??= start;
    if (!failure) slowSince = undefined;
    if (!failure || (slowSince !== undefined && end - slowSince < patienceMs)) return [];
    return [{ invariant: "failed scrape", detail: `${failure} after ${seconds(end - start)}` }];
  };
}

export function checkDuplicates({ duplicates }: Scrape): Violation[] {
  return duplicates === 0 ? [] : [{ invariant: "duplicate series", detail: `${duplicates} in one scrape` }];
}

/** While the driver is slow, the agent says how far apart its rounds are, and a GPU's figures age in step with that. */
function stretchOf(series: Series[]) {
  return Math.max(1, ...series.filter(({ name }) => name === "accel_source_period_seconds").map(({ value }) => value));
}

export function checkValues({ series, start, end }: Scrape, truth: Truth, { slackMs }: Limits): Violation[] {
  const stretch = stretchOf(series);
  return series.flatMap((one): Violation | [] => {
    const age = truth.ageOf(one, start, end) ?? 0;
    const unraised =
      one.name === "accel_xid_errors_total" && one.value > truth.xidsRaised(one.labels.uuid, one.labels.xid);
    if (age === Infinity || unraised || !Number.isFinite(one.value))
      return { invariant: "invented value", detail: show(one) };
    const currentMs =
      one.name === "accel_allocation_info"
        ? ALLOCATION_CURRENT_MS
        : CURRENT_MS * (one.labels.vendor === "nvidia" ? stretch : 1);
    return age > currentMs + slackMs ? { invariant: "stale value", detail: `${show(one)} is ${seconds(age)} old` } : [];
  });
}

function mostPerSecond(name: string) {
  if (name.endsWith("_seconds_total")) return 1;
  return name.endsWith("_joules_total") ? MAX_WATTS : Infinity;
}

/** Follows every counter of a device, also across its absence and a new name. Scrapes must be given in order. */
export function counterCheck({ slackMs }: Limits) {
  const last = new Map<string, { value: number; at: number }>();
  let previousScrapeAt: number | undefined;
  return ({ series, start, end, failure }: Scrape): Violation[] => {
    const stretch = stretchOf(series);
    const violations = series.flatMap((one): Violation | [] => {
      const { name, labels, value } = one;
      if (!name.endsWith("_total") || !labels.uuid) return [];
      const key = seriesKey({ name, labels: { ...labels, device: "" } });
      const before = last.get(key);
      // A new account reads 0 until every scraper has seen it, and then has all that it gathered since it was opened.
      const isHeldAtZero = name.startsWith("accel_allocation_") && value === 0;
      last.set(key, { value, at: isHeldAtZero ? (before?.at ?? previousScrapeAt ?? start) : start });
      if (!before || (labels.workload && start - before.at > WORKLOAD_ABSENCE_MS)) return [];
      const detail = () => `${show(one)} was ${before.value}, ${seconds(start - before.at)} before`;
      if (value < before.value) return { invariant: "counter went down", detail: detail() };
      const currentMs = CURRENT_MS * (labels.vendor === "nvidia" ? stretch : 1);
      const possible = (mostPerSecond(name) * (end - before.at + currentMs + slackMs)) / 1000;
      return value - before.value > possible ? { invariant: "invented value", detail: detail() } : [];
    });
    if (!failure) previousScrapeAt = start;
    return violations;
  };
}
