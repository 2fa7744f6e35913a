import { present } from "../../results/rows.ts";
import { inWords, isDifferent, sizeOf } from "../../measures/compare.ts";
import { amount, capitalized, METRICS } from "../../measures/words.ts";
import { type Analyzer, byTarget, contrastOf, type Plot, resultOf, seriesOf } from "./analyzer.ts";

const SUFFERING = ["ttftMs", "tpotMs"] as const;

export function slowdownName(metric: (typeof SUFFERING)[number]): string {
  return `slowdown of ${METRICS[metric]}`;
}

export const isolation: Analyzer = {
  question: "Do heavy prefills slow light requests?",
  metrics: SUFFERING,
  contrast: ["alone", "beside heavy"],
  interpret(view) {
    const targets = byTarget(view.steps);
    const answers = targets.flatMap((own) => {
      const { target } = own[0];
      const clauses = present(SUFFERING.map((metric) => contrastOf(view, target, metric))).map((one) => {
        const change = `is ${sizeOf(one)} (${amount(one.reference.medianMs, "ms")} to ${amount(one.subject.medianMs, "ms")})`;
        return `${METRICS[one.metric]} ${isDifferent(one) ? change : inWords(one)}`;
      });
      const limit = own.at(-1)?.limit;
      const why = limit && limit.resource !== "unknown" ? ` ${capitalized(limit.evidence)}.` : "";
      return clauses.length > 0 ? `${target} beside heavy prefills: ${clauses.join(", and ")}.${why}` : [];
    });
    return {
      answers,
      results: targets.flatMap(([{ target }]) =>
        SUFFERING.flatMap((metric) =>
          resultOf(target, slowdownName(metric), "times", contrastOf(view, target, metric)?.ratio),
        ),
      ),
      plots: SUFFERING.map(
        (metric): Plot => ({
          title: `Median ${METRICS[metric]} of light requests`,
          unit: "ms",
          style: "bars",
          series: seriesOf(
            view.steps,
            ({ step }) => step,
            (step) => step[metric]?.median,
          ),
        }),
      ),
    };
  },
};
