import { groupBy, present } from "../../results/rows.ts";
import { type Comparison, inWords, isDifferent, sizeOf } from "../../measures/compare.ts";
import type { Objectives } from "../../measures/overload.ts";
import type { Estimate } from "../../stats/estimate.ts";
import type { Step } from "../../measures/steps.ts";
import { amount, listed, METRICS, type Metric, type Unit } from "../../measures/words.ts";

/** A figure that an experiment was run to find. */
export interface Result {
  target: string;
  /** Present where each step has one. */
  step?: string;
  name: string;
  unit: Unit;
  estimate: Estimate;
}

export interface Series {
  name: string;
  points: { x: number | string; estimate: Estimate }[];
}

export interface Plot {
  title: string;
  unit: Unit;
  /** Bars have a name for each x, and the others a number. */
  style: "bars" | "lines" | "dots";
  xLabel?: string;
  logX?: boolean;
  logY?: boolean;
  /** An objective, drawn as a line. */
  objective?: number;
  series: Series[];
}

export interface View {
  steps: readonly Step[];
  /** Between targets, and between the steps of `Analyzer.contrast`. */
  comparisons: readonly Comparison[];
  slo?: Objectives;
}

export interface Interpretation {
  /** Whole sentences. */
  answers: string[];
  results: Result[];
  plots: Plot[];
}

export interface Analyzer {
  question: string;
  /** What is compared between targets and between runs. */
  metrics: readonly Metric[];
  /** Two steps that are compared within each target. */
  contrast?: readonly [reference: string, subject: string];
  /** Fewer successful requests in a step are flagged; 10 when left out. */
  enough?: number;
  interpret(view: View): Interpretation;
}

export function byTarget(steps: readonly Step[]): [Step, ...Step[]][] {
  return groupBy(steps, ({ target }) => target);
}

export function resultOf(
  target: string,
  name: string,
  unit: Unit,
  estimate: Estimate | undefined,
  step?: string,
): Result[] {
  return estimate ? [{ target, step, name, unit, estimate }] : [];
}

export function exactly(value: number | undefined): Estimate | undefined {
  return value === undefined ? undefined : { value };
}

/** One series for each target, with a point for each step that has the figure. */
export function seriesOf(
  steps: readonly Step[],
  x: (step: Step) => number | string | undefined,
  y: (step: Step) => Estimate | undefined,
): Series[] {
  return byTarget(steps).map((own) => ({
    name: own[0].target,
    points: own.flatMap((step) =>
      present([y(step)]).flatMap((estimate) => present([x(step)]).map((at) => ({ x: at, estimate }))),
    ),
  }));
}

/** Why a step is as it is, and what a token costs in it. */
export function cause({ limit, readings }: Step): string {
  const energy = readings?.joulesPerToken;
  return present([limit?.evidence, energy === undefined ? undefined : `${amount(energy, "J")} per token`]).join("; ");
}

/** The comparison between a target's own two steps. */
export function contrastOf({ comparisons }: View, target: string, metric: Metric): Comparison | undefined {
  return comparisons.find(
    (one) => one.metric === metric && one.subject.target === target && one.reference.target === target,
  );
}

/** A sentence for each pair of targets: what differs, and where over several steps it differs most. */
export function differences(
  comparisons: readonly Comparison[],
  nameOf = (one: Comparison): string => `${one.subject.target} against ${one.reference.target}`,
): string[] {
  return groupBy(comparisons, nameOf).map((pair) => {
    if (pair.every(({ verdict }) => verdict === "not significant"))
      return `${nameOf(pair[0])}: no significant difference.`;
    const clauses = groupBy(pair, ({ metric }) => metric).map((steps) => {
      const size = ({ ratio }: Comparison): number => Math.abs(Math.log(ratio?.value ?? 1));
      const different = steps.filter(isDifferent).sort((a, b) => size(b) - size(a));
      const [most = steps.find(({ verdict }) => verdict === "negligible") ?? steps[0]] = different;
      if (steps.length === 1 || different.length === 0) return `${METRICS[most.metric]} ${inWords(most)}`;
      const counts = groupBy(different, ({ verdict }) => verdict).map((same) => `${same[0].verdict} in ${same.length}`);
      return `${METRICS[most.metric]} is ${listed(counts)} of ${steps.length} steps (up to ${sizeOf(most)}, in "${most.subject.step}")`;
    });
    return `${nameOf(pair[0])}: ${clauses.join("; ")}.`;
  });
}

export function betweenTargets({ comparisons }: View): string[] {
  return differences(comparisons.filter(({ subject, reference }) => subject.target !== reference.target));
}
