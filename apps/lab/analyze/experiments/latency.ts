import { present } from "../../results/rows.ts";
import { missedObjective } from "../../measures/overload.ts";
import type { Step } from "../../measures/steps.ts";
import { ALL_METRICS, amount, capitalized, estimated, METRICS, type Metric } from "../../measures/words.ts";
import { type Analyzer, betweenTargets, byTarget, cause, type Plot, seriesOf, type View } from "./analyzer.ts";

function percentiles(steps: readonly Step[], metric: Metric): Plot {
  return {
    title: capitalized(METRICS[metric]),
    unit: "ms",
    style: "bars",
    series: steps.map(({ target, [metric]: distribution }) => ({
      name: target,
      points: (["median", "p95", "p99"] as const).flatMap((x) =>
        present([distribution?.[x]]).map((estimate) => ({ x, estimate })),
      ),
    })),
  };
}

function overTime(steps: readonly Step[]): Plot {
  const series = steps.map(({ target, rows }) => ({
    name: target,
    points: rows.flatMap(({ scheduledMs, ttftMs }) =>
      present([ttftMs]).map((value) => ({ x: scheduledMs / 1000, estimate: { value } })),
    ),
  }));
  return {
    title: "Time to first token of each request",
    unit: "ms",
    style: "dots",
    xLabel: "seconds into the run",
    series,
  };
}

function objective({ rows }: Step, { slo }: View): string {
  if (!slo) return "";
  const missed = missedObjective(rows, slo);
  return missed ? ` It misses --slo: ${missed}.` : " It meets --slo.";
}

export const latency: Analyzer = {
  question: "How fast is one request alone?",
  metrics: ALL_METRICS,
  interpret(view) {
    const answers = view.steps.flatMap((step) => {
      const { target, ttftMs, tpotMs, e2eMs, readings } = step;
      if (!ttftMs || !e2eMs) return [];
      const tail = ttftMs.p95 ? `, p95 ${amount(ttftMs.p95.value, "ms")}` : "";
      const perToken = tpotMs ? `; then ${amount(tpotMs.median.value, "ms")} a token` : "";
      const why = readings?.joulesPerToken === undefined ? "" : ` ${capitalized(cause(step))}.`;
      return `${target}: first token in ${estimated(ttftMs.median, "ms")}${tail}${perToken}; ${amount(e2eMs.median.value, "ms")} in all.${why}${objective(step, view)}`;
    });
    const plots = [percentiles(view.steps, "ttftMs"), percentiles(view.steps, "tpotMs"), overTime(view.steps)];
    return { answers: [...answers, ...betweenTargets(view)], results: [], plots };
  },
};

export const mixed: Analyzer = {
  question: "How does it serve a realistic mix of lengths?",
  metrics: ["ttftMs", "tpotMs"],
  interpret(view) {
    const answers = byTarget(view.steps).flatMap(([whole, ...kinds]) => {
      if (!whole.ttftMs) return [];
      const [slowest] = kinds.toSorted((a, b) => (b.ttftMs?.median.value ?? 0) - (a.ttftMs?.median.value ?? 0));
      const tail = whole.ttftMs.p95 ? `, p95 ${amount(whole.ttftMs.p95.value, "ms")}` : "";
      const worst = slowest?.ttftMs
        ? `; ${slowest.kind} requests wait longest, ${amount(slowest.ttftMs.median.value, "ms")}`
        : "";
      const why = whole.readings ? ` ${capitalized(cause(whole))}.` : "";
      return `${whole.target} at ${amount(whole.level, "/s")}: first token in ${amount(whole.ttftMs.median.value, "ms")}${tail}${worst}.${why}${objective(whole, view)}`;
    });
    const kinds = view.steps.filter(({ kind }) => kind !== undefined);
    const plots = (["ttftMs", "tpotMs"] as const).map(
      (metric): Plot => ({
        title: `Median ${METRICS[metric]}`,
        unit: "ms",
        style: "bars",
        series: seriesOf(
          kinds,
          ({ kind }) => kind,
          (step) => step[metric]?.median,
        ),
      }),
    );
    return { answers: [...answers, ...betweenTargets(view)], results: [], plots };
  },
};
