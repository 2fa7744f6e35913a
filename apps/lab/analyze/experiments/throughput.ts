import { max, min, sum } from "simple-statistics";
import { groupBy, type Row } from "../../results/rows.ts";
import { type Estimate, meanOf } from "../../stats/estimate.ts";
import type { Step } from "../../measures/steps.ts";
import { amount, estimated, figure } from "../../measures/words.ts";
import { type Analyzer, byTarget, cause, type Plot, resultOf, seriesOf } from "./analyzer.ts";
import { telemetryPlots } from "./telemetry-plots.ts";

const SLICES = 4;
/** The knee is the least concurrency that gets this share of the best throughput. */
const KNEE = 0.9;

/** The rates in equal slices of the time in which all streams were open. A reply counts evenly over its generation. */
function sliceRates(rows: readonly Row[], worth: (row: Row) => number): number[] {
  const sent = rows.filter(({ phase }) => phase === "measure").map(({ sentMs }) => sentMs);
  if (sent.length === 0) return [];
  const [from, lastSent] = [min(sent), max(sent)];
  // After the last request has been sent, the first reply to end leaves a stream closed.
  const to = min(rows.map(({ endedMs }) => (endedMs > lastSent ? endedMs : Number.POSITIVE_INFINITY)));
  const width = (to - from) / SLICES;
  const served = rows.filter(({ outcome }) => outcome === "ok");
  return Array.from({ length: width > 0 && Number.isFinite(width) ? SLICES : 0 }, (_, slice) => {
    const [start, end] = [from + slice * width, from + (slice + 1) * width];
    const parts = served.map((row) => {
      const first = Math.min(row.scheduledMs + (row.ttftMs ?? 0), row.endedMs - 0.01);
      return (worth(row) * Math.max(0, Math.min(end, row.endedMs) - Math.max(start, first))) / (row.endedMs - first);
    });
    return (1000 * sum(parts)) / width;
  });
}

function rateOf({ allRows }: Step, worth: (row: Row) => number): Estimate | undefined {
  const estimate = meanOf(groupBy(allRows, ({ round }) => String(round)).flatMap((rows) => sliceRates(rows, worth)));
  return estimate && { ...estimate, low: estimate.low === undefined ? undefined : Math.max(0, estimate.low) };
}

export const throughput: Analyzer = {
  question: "How does it scale with concurrency?",
  metrics: ["ttftMs", "tpotMs"],
  interpret({ steps }) {
    const counted = steps.every(({ allRows }) =>
      allRows.every((row) => row.outcome !== "ok" || row.outputTokens !== undefined),
    );
    const unit = counted ? "tokens/s" : "/s";
    const rates = new Map(steps.map((step) => [step, rateOf(step, (row) => (counted ? (row.outputTokens ?? 0) : 1))]));
    const rateAt = (step: Step): number => rates.get(step)?.value ?? 0;
    const answers = byTarget(steps).flatMap((own) => {
      const best = own.reduce((a, b) => (rateAt(b) > rateAt(a) ? b : a));
      const knee = own.find((step) => rateAt(step) >= KNEE * rateAt(best)) ?? best;
      const last = own.at(-1) ?? best;
      if (rateAt(best) === 0) return [];
      const reached = `${estimated(rates.get(knee), unit)} at ${knee.step}`;
      if (knee !== last)
        return `${best.target} levels off with ${reached}; at ${last.step} it gives ${amount(rateAt(last), unit)}: ${cause(last)}.`;
      const gain =
        own.length > 1 && rateAt(own[0]) > 0
          ? `, ${figure(rateAt(knee) / rateAt(own[0]))}× that of ${own[0].step}`
          : "";
      return `${best.target} reaches ${reached}${gain}: ${cause(knee)}.`;
    });
    const axis = { xLabel: "open streams", logX: true };
    const lines = (
      title: string,
      plotUnit: Plot["unit"],
      y: (step: Step) => Estimate | undefined,
      logY = false,
    ): Plot => ({
      title,
      unit: plotUnit,
      style: "lines",
      ...axis,
      logY,
      series: seriesOf(steps, ({ level }) => level, y),
    });
    return {
      answers,
      results: steps.flatMap((step) => resultOf(step.target, "throughput", unit, rates.get(step), step.step)),
      plots: [
        lines(counted ? "Generated tokens" : "Replies", unit, (step) => rates.get(step)),
        lines("Median time to first token", "ms", ({ ttftMs }) => ttftMs?.median, true),
        ...telemetryPlots(steps, axis),
      ],
    };
  },
};
