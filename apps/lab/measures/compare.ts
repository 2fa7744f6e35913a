import { formatPercent } from "../../../common/text/format.ts";
import { difference, type Estimate, ratio } from "../stats/estimate.ts";
import { holm, mannWhitney, type RankTest } from "../stats/mann-whitney.ts";
import { type Step, valuesOf } from "./steps.ts";
import { amount, estimated, figure, type Metric, pValue } from "./words.ts";

const SIGNIFICANCE = 0.05;
/** A difference of less than this share matters to nobody, however certain it is. */
export const NEGLIGIBLE = 0.02;

export interface Side {
  target: string;
  step: string;
  samples: number;
  medianMs: number;
}

/** How `subject` differs from `reference`. `u` and `effectSize` count the pairs in which the subject is slower. */
export interface Comparison extends RankTest {
  experiment: string;
  metric: Metric;
  reference: Side;
  subject: Side;
  /** Of the medians. */
  differenceMs: Estimate;
  ratio?: Estimate;
  /** `cautiousP` after Holm's correction for all the comparisons of the report. The verdict goes by this one. */
  adjustedP: number;
  verdict: "slower" | "faster" | "negligible" | "not significant";
}

/** The verdicts are provisional until `judgeTogether` has seen them. */
export function compare(reference: Step, subject: Step, metrics: readonly Metric[]): Comparison[] {
  return metrics.flatMap((metric) => {
    const from = reference[metric];
    const to = subject[metric];
    if (!from || !to) return [];
    const side = ({ target, step }: Step, { samples, median }: typeof from): Side => ({
      target,
      step,
      samples,
      medianMs: median.value,
    });
    return {
      experiment: subject.experiment,
      metric,
      reference: side(reference, from),
      subject: side(subject, to),
      differenceMs: difference(to.median, from.median),
      ratio: ratio(to.median, from.median),
      ...mannWhitney(valuesOf(subject.rows, metric), valuesOf(reference.rows, metric)),
      adjustedP: 1,
      verdict: "not significant",
    };
  });
}

/** A report holds up to hundreds of comparisons; judged one by one, some would call identical targets different. */
export function judgeTogether(comparisons: readonly Comparison[]): void {
  const adjusted = holm(comparisons.map(({ cautiousP }) => cautiousP));
  for (const [at, comparison] of comparisons.entries()) {
    comparison.adjustedP = adjusted[at] ?? 1;
    if (comparison.adjustedP >= SIGNIFICANCE) continue;
    const shift = comparison.differenceMs.value * Math.sign(comparison.effectSize);
    if (shift <= NEGLIGIBLE * comparison.reference.medianMs) comparison.verdict = "negligible";
    else comparison.verdict = comparison.effectSize > 0 ? "slower" : "faster";
  }
}

export function isDifferent({ verdict }: Comparison): boolean {
  return verdict === "slower" || verdict === "faster";
}

/** `12% slower`, `3.4× faster` */
export function sizeOf({ ratio, differenceMs, verdict }: Comparison): string {
  if (!ratio) return `${amount(Math.abs(differenceMs.value), "ms")} ${verdict}`;
  const factor = Math.max(ratio.value, 1 / ratio.value);
  return `${factor >= 2 ? `${figure(factor)}×` : formatPercent(Math.abs(ratio.value - 1))} ${verdict}`;
}

/** Completes "time to first token …". */
export function inWords(comparison: Comparison): string {
  const { verdict, differenceMs } = comparison;
  if (verdict === "not significant") return "does not differ significantly";
  if (verdict === "negligible") return `differs by less than ${formatPercent(NEGLIGIBLE)}`;
  return `is ${sizeOf(comparison)}, ${differenceMs.value > 0 ? "+" : ""}${estimated(differenceMs, "ms")}`;
}

export function inBrief(comparison: Comparison): string {
  const verdict = isDifferent(comparison) ? sizeOf(comparison) : comparison.verdict;
  return `${verdict} (r=${comparison.effectSize.toFixed(2)}, ${pValue(comparison.adjustedP)})`;
}
