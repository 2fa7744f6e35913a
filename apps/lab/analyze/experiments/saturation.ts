import { BACKLOG_SLOPE, judgeRate, type Objectives, type RateJudgement, servedRate } from "../../measures/overload.ts";
import type { Estimate } from "../../stats/estimate.ts";
import type { Step } from "../../measures/steps.ts";
import { amount, capitalized, estimated, METRICS } from "../../measures/words.ts";
import { type Analyzer, byTarget, cause, exactly, type Plot, resultOf, seriesOf } from "./analyzer.ts";
import { telemetryPlots } from "./telemetry-plots.ts";

export const SATURATION_RATE = "saturation rate";
/** How far the rate of replies in one overloaded step can be from the server's capacity. */
const SERVED_ERROR = 0.05;

type Judged = RateJudgement & { step: Step; rate: number };

/**
 * The limit lies between the last rate that held and the first that did not. A backlog shows only from 10% over
 * capacity, and chance can build one just under it, so the interval also takes in what was served under overload.
 */
function capacity(held: number, failed: number, steps: readonly Judged[]): Estimate {
  const overloaded = steps.findLast(({ verdict }) => verdict === "collapses");
  const served = (overloaded && servedRate(overloaded.step.rows)) ?? held;
  const value = Math.min(Math.max(served, held / (1 + BACKLOG_SLOPE)), failed * (1 + BACKLOG_SLOPE));
  return {
    value,
    low: Math.min(held || value, value * (1 - SERVED_ERROR)),
    high: Math.max(failed, value * (1 + SERVED_ERROR)),
  };
}

function limitOf(own: readonly Step[], slo: Objectives | undefined): { answer: string; limit?: Estimate } | undefined {
  const steps = own
    .filter(({ interrupted }) => !interrupted)
    .map((step) => ({ step, rate: step.level ?? 0, ...judgeRate(step.rows, slo, step.turns) }));
  const at = steps.findIndex(({ verdict }) => verdict !== "holds");
  const [held, first] = at < 0 ? [steps.at(-1), undefined] : [steps[at - 1], steps[at]];
  if (!first) {
    return (
      held && {
        answer: `${held.step.target} does not saturate up to ${amount(held.rate, "/s")}, the highest rate tried: ${cause(held.step)}.`,
      }
    );
  }
  const { target } = first.step;
  const [holds, fails] = [amount(held?.rate, "/s"), amount(first.rate, "/s")];
  if (first.verdict === "probe_limited") {
    const known = held ? `holds ${holds}, and its limit` : "has a limit that";
    return {
      answer: `${target} ${known} is unknown: at ${fails} the probe itself was the bottleneck. Run it on a machine with more CPU to spare.`,
    };
  }
  if (first.verdict === "collapses") {
    const limit = capacity(held?.rate ?? 0, first.rate, steps);
    return { limit, answer: `${target} saturates at ${estimated(limit, "/s")}: ${cause(first.step)}.` };
  }
  const why = `${first.symptom}. ${capitalized(cause(first.step))}.`;
  if (!held)
    return { answer: `${target} ${first.verdict === "fails" ? "fails" : "misses --slo"} already at ${fails}: ${why}` };
  const limit = { value: held.rate, low: held.rate, high: first.rate };
  return {
    limit,
    answer: `${target} ${first.verdict === "fails" ? "serves" : "meets --slo"} up to ${holds}; at ${fails} ${why}`,
  };
}

export const saturation: Analyzer = {
  question: "At what arrival rate does it give way, and why?",
  metrics: ["ttftMs", "tpotMs"],
  interpret({ steps, slo }) {
    const limits = byTarget(steps).map((own) => ({ target: own[0].target, ...limitOf(own, slo) }));
    const axis = { xLabel: "requests a second" };
    const tail = (metric: "ttftMs" | "tpotMs", seconds: number | undefined): Plot => ({
      title: `p95 ${METRICS[metric]}`,
      unit: "ms",
      style: "lines",
      ...axis,
      logY: metric === "ttftMs",
      objective: seconds && seconds * 1000,
      series: seriesOf(
        steps,
        ({ level }) => level,
        (step) => exactly(step[metric]?.p95?.value),
      ),
    });
    return {
      answers: limits.flatMap(({ answer }) => answer ?? []),
      results: limits.flatMap(({ target, limit }) => resultOf(target, SATURATION_RATE, "/s", limit)),
      plots: [tail("ttftMs", slo?.ttft), tail("tpotMs", slo?.tpot), ...telemetryPlots(steps, axis)],
    };
  },
};
