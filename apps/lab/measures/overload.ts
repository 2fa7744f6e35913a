import { max, median, quantile } from "simple-statistics";
import type { Turn } from "../results/manifest.ts";
import { FAILURES, type RequestRow } from "../results/rows.ts";
import { groupBy, present } from "../stats/lists.ts";
import { mannWhitney } from "../stats/mann-whitney.ts";
import { ends } from "../stats/samples.ts";
import { PROBE_BUSY } from "./bottleneck.ts";
import { amount, listed, METRICS, type Metric } from "./words.ts";

const TOLERATED_ERRORS = 0.05;
/** A server that gets 10% more than it can serve falls 0.1 s further behind each second. */
export const BACKLOG_SLOPE = 0.1;
/** Failed requests are ranked as endlessly slow, so a percentile above this lies among them. */
const AMONG_FAILURES_MS = 1e15;
const BACKLOG_GROWTH = 1.25;
export const SLO_METRICS: Record<string, Metric | undefined> = { ttft: "ttftMs", tpot: "tpotMs", e2e: "e2eMs" };

export type Objectives = Readonly<Record<string, number | undefined>>;

export interface RateJudgement {
  verdict: "holds" | "collapses" | "fails" | "misses_slo" | "probe_limited";
  /** A clause that says how it fails. */
  symptom?: string;
}

/** `3 rate limited and 1 timed out` */
export function causesOf(rows: readonly RequestRow[]): string {
  return listed(
    groupBy(rows, ({ outcome }) => outcome).flatMap(([{ outcome }, ...more]) =>
      outcome === "ok" ? [] : [`${more.length + 1} ${FAILURES[outcome]}`],
    ),
  );
}

function backlog(served: readonly RequestRow[]): string | undefined {
  const [early, late] = ends(served);
  if (early.length < 5) return undefined;
  const times = (rows: readonly RequestRow[]): number[] => present(rows.map(({ e2eMs }) => e2eMs));
  const due = (rows: readonly RequestRow[]): number => median(rows.map(({ scheduledMs }) => scheduledMs));
  const before = median(times(early));
  const after = median(times(late));
  const grows = after - before > BACKLOG_SLOPE * (due(late) - due(early)) && after > BACKLOG_GROWTH * before;
  if (!grows || mannWhitney(times(late), times(early)).p > 0.01) return undefined;
  return `replies slow from ${amount(before, "ms")} to ${amount(after, "ms")} within the step`;
}

/** The first objective that the 95th percentile misses. A failed request is slower than any objective. */
export function missedObjective(rows: readonly RequestRow[], slo: Objectives | undefined): string | undefined {
  for (const [stage, seconds] of Object.entries(slo ?? {})) {
    const metric = SLO_METRICS[stage];
    if (!metric || seconds === undefined) continue;
    const values = present(rows.map((row) => (row.outcome === "ok" ? row[metric] : Number.MAX_VALUE)));
    const p95 = values.length > 0 ? quantile(values, 0.95) : 0;
    if (p95 <= seconds * 1000) continue;
    const reached = p95 > AMONG_FAILURES_MS ? "falls among the failed requests" : `is ${amount(p95, "ms")}`;
    return `p95 ${METRICS[metric]} ${reached}, against an objective of ${amount(seconds * 1000, "ms")}`;
  }
  return undefined;
}

/** Whether a target keeps up with one step of arrivals. The probe's search and the analysis both go by this. */
export function judgeRate(
  all: readonly RequestRow[],
  slo: Objectives | undefined,
  turns: readonly Turn[] = [],
): RateJudgement {
  const rows = all.toSorted((a, b) => a.scheduledMs - b.scheduledMs);
  const served = rows.filter(({ outcome }) => outcome === "ok");
  const failed = rows.length - served.length;
  if (rows.some(({ outcome }) => outcome === "probe_limit")) return { verdict: "probe_limited" };
  if (served.length === 0 || (failed > 1 && failed > TOLERATED_ERRORS * rows.length)) {
    return { verdict: "fails", symptom: `${failed} of ${rows.length} requests fail (${causesOf(rows)})` };
  }
  const growth = backlog(served);
  const miss = missedObjective(rows, slo);
  if (!growth && !miss) return { verdict: "holds" };
  const late = quantile(
    served.map((row) => row.sentMs - row.scheduledMs),
    0.95,
  );
  const ownFault =
    late > 0.5 * quantile(present(served.map(({ ttftMs }) => ttftMs)), 0.95) ||
    turns.some(({ probe }) => (probe?.busy ?? 0) >= PROBE_BUSY);
  if (ownFault) return { verdict: "probe_limited" };
  return growth ? { verdict: "collapses", symptom: growth } : { verdict: "misses_slo", symptom: miss };
}

/** Replies a second while an overloaded server had a backlog: after the first third, until its queue emptied. */
export function servedRate(rows: readonly RequestRow[]): number | undefined {
  const served = rows.filter(({ outcome }) => outcome === "ok");
  const from = ends(served)[0].at(-1)?.scheduledMs;
  if (from === undefined) return undefined;
  const to = max(served.map(({ scheduledMs, ttftMs = 0 }) => scheduledMs + ttftMs));
  const finished = served.filter(({ endedMs }) => endedMs > from && endedMs <= to).length;
  return finished > 0 ? (1000 * finished) / (to - from) : undefined;
}
