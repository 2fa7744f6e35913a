import { median } from "simple-statistics";
import type { Turn } from "../results/manifest.ts";
import type { Failure, RequestRow } from "../results/rows.ts";
import type { RunData } from "../results/run-data.ts";
import { type Estimate, shareOf } from "../stats/estimate.ts";
import { groupBy, present } from "../stats/lists.ts";
import { outliersOf, quantileOf } from "../stats/samples.ts";
import { type Limit, limitOf } from "./bottleneck.ts";
import { readingsOf, type StepReadings } from "./readings.ts";
import { ALL_METRICS, type Metric } from "./words.ts";

/** A percentile is given only when at least one sample can lie above it. */
export interface Distribution {
  samples: number;
  median: Estimate;
  p95?: Estimate;
  p99?: Estimate;
}

/** One step against one target, or one class of its requests. */
export interface StepSummary extends Partial<Record<Metric, Distribution>> {
  experiment: string;
  target: string;
  step: string;
  level?: number;
  kind?: string;
  requests: number;
  failed: number;
  failures: Partial<Record<Failure, number>>;
  errorRate?: Estimate;
  medianPromptTokens?: number;
  /** Outliers are listed but not removed, since statistics that go by rank are not moved by them. */
  outliers: { id: number; metric: Metric; ms: number }[];
  interrupted: boolean;
  readings?: StepReadings;
  limit?: Limit;
}

export interface Step extends StepSummary {
  /** The measured requests, and those with the warm-up and background ones. */
  rows: RequestRow[];
  allRows: RequestRow[];
  turns: Turn[];
}

export function valuesOf(rows: readonly RequestRow[], metric: Metric): number[] {
  return present(rows.map((row) => row[metric]));
}

function distributionOf(values: readonly number[]): Distribution | undefined {
  const middle = quantileOf(values, 0.5);
  const tail = (share: number, least: number): Estimate | undefined =>
    values.length >= least ? quantileOf(values, share) : undefined;
  return middle && { samples: values.length, median: middle, p95: tail(0.95, 20), p99: tail(0.99, 100) };
}

function outliersIn(rows: readonly RequestRow[]): StepSummary["outliers"] {
  const found = ALL_METRICS.flatMap((metric) => {
    const timed = rows.filter((row) => row[metric] !== undefined);
    return present(outliersOf(valuesOf(timed, metric)).map((at) => timed[at])).map((row) => ({
      id: row.id,
      metric,
      ms: row[metric] ?? 0,
    }));
  });
  return groupBy(found, ({ id }) => String(id)).map(([first]) => first);
}

function stepOf(allRows: [RequestRow, ...RequestRow[]], turns: Turn[], kind?: string): Step {
  const [{ experiment, target, step, level }] = allRows;
  const rows = allRows.filter(({ phase }) => phase === "measure");
  const failed = rows.filter(({ outcome }) => outcome !== "ok");
  const prompts = present(rows.map(({ promptTokens }) => promptTokens));
  const readings = kind === undefined ? readingsOf(turns, allRows) : undefined;
  const isMix = kind === undefined && rows.some((row) => row.kind !== undefined);
  return {
    experiment,
    target,
    step: kind === undefined ? step : `${step}: ${kind}`,
    level,
    kind,
    requests: rows.length,
    failed: failed.length,
    failures: Object.fromEntries(
      groupBy(failed, ({ outcome }) => outcome).map((same) => [same[0].outcome, same.length]),
    ),
    errorRate: rows.length > 0 ? shareOf(failed.length, rows.length) : undefined,
    ...Object.fromEntries(ALL_METRICS.map((metric) => [metric, distributionOf(valuesOf(rows, metric))])),
    medianPromptTokens: prompts.length > 0 ? median(prompts) : undefined,
    // A mix has long requests on purpose, so outliers are sought only within each of its classes.
    outliers: isMix ? [] : outliersIn(rows),
    interrupted: turns.some(({ interrupted }) => interrupted),
    readings,
    limit: kind === undefined ? limitOf(rows, turns, readings) : undefined,
    rows,
    allRows,
    turns,
  };
}

/** The targets that have rows, in the order in which the user named them. */
export function targetsOf({ manifest, rows }: RunData): string[] {
  const seen = new Set(rows.map(({ target }) => target));
  return [...new Set([...(manifest?.targets ?? []).map(({ name }) => name), ...seen])].filter((name) => seen.has(name));
}

/** An experiment's steps in the order in which they began, each once for every target. Warm-up steps are left out. */
export function stepsOf(run: RunData, experiment: string): Step[] {
  const targets = targetsOf(run);
  const byTarget = (a: Step, b: Step): number => targets.indexOf(a.target) - targets.indexOf(b.target);
  return groupBy(
    run.rows.filter((row) => row.experiment === experiment),
    ({ step }) => step,
  )
    .filter((rows) => rows.some(({ phase }) => phase !== "warmup"))
    .flatMap((rows) => {
      const turns = (run.manifest?.turns ?? []).filter(
        (turn) => turn.experiment === experiment && turn.step === rows[0].step,
      );
      const kinds = groupBy(
        rows.filter(({ kind }) => kind !== undefined),
        ({ kind }) => kind ?? "",
      );
      return [rows, ...kinds].flatMap((part) =>
        groupBy(part, ({ target }) => target)
          .map((own) =>
            stepOf(
              own,
              turns.filter(({ target }) => target === own[0].target),
              part === rows ? undefined : part[0].kind,
            ),
          )
          .sort(byTarget),
      );
    });
}
