import { formatPercent } from "../../../../common/text/format.ts";
import { groupBy, type Row } from "../../results/rows.ts";
import { total } from "../../telemetry/readings.ts";
import { inWords, isDifferent, sizeOf } from "../../measures/compare.ts";
import { type Estimate, ratio, shareOf } from "../../stats/estimate.ts";
import type { Step } from "../../measures/steps.ts";
import { amount, figure, listed } from "../../measures/words.ts";
import { type Analyzer, byTarget, contrastOf, exactly, type Plot, resultOf, seriesOf } from "./analyzer.ts";

function fraction(part: number | undefined, whole: number | undefined): number | undefined {
  return part !== undefined && whole ? Math.min(1, part / whole) : undefined;
}

/** By the engines' own counters. A decode engine's hits would count a prompt a second time. */
function countedHits({ readings }: Step): number | undefined {
  const all = readings?.engines ?? [];
  const prefilling = all.some(({ role }) => role === "prefill") ? all.filter(({ role }) => role !== "decode") : all;
  const engines = prefilling.filter(({ prefixHitTokens }) => prefixHitTokens !== undefined);
  return fraction(
    total(engines.map((engine) => engine.prefixHitTokens)),
    total(engines.map((engine) => engine.prefixQueryTokens ?? engine.promptTokens)),
  );
}

/** By the usage reports. vLLM leaves the count out when it is 0, so one report of it in the experiment is enough. */
function reportedHits({ rows }: Step, own: readonly Step[]): number | undefined {
  if (!reportsCache(own)) return undefined;
  return fraction(
    total(rows.map(({ cachedTokens }) => cachedTokens ?? 0)),
    total(rows.map(({ promptTokens }) => promptTokens)),
  );
}

function reportsCache(own: readonly Step[]): boolean {
  return own.some(({ rows }) => rows.some(({ cachedTokens }) => cachedTokens !== undefined));
}

function firstTokenPlot(steps: readonly Step[]): Plot {
  const series = seriesOf(
    steps,
    ({ step }) => step,
    ({ ttftMs }) => ttftMs?.median,
  );
  return { title: "Median time to first token", unit: "ms", style: "bars", series };
}

export const prefixCache: Analyzer = {
  question: "Does a repeated prefix come from the cache?",
  metrics: ["ttftMs"],
  contrast: ["cold", "warm"],
  interpret(view) {
    const targets = byTarget(view.steps);
    const answers = targets.flatMap((own) => {
      const { target } = own[0];
      const [test, warm] = [contrastOf(view, target, "ttftMs"), own.find(({ step }) => step === "warm")];
      if (!test || !warm) return [];
      const times = `${amount(test.subject.medianMs, "ms")} against ${amount(test.reference.medianMs, "ms")} cold`;
      const [counted, reported] = [countedHits(warm), reportedHits(warm, own)];
      const source = counted === undefined ? "the usage reports show" : "the engine's counters show";
      const hits =
        (counted ?? reported) === undefined
          ? "neither the engine's counters nor its usage reports give cache hits"
          : `${source} ${formatPercent(counted ?? reported)} of the warm tokens as hits`;
      return `${target}: with a warm prefix the first token ${isDifferent(test) ? `is ${sizeOf(test)}` : inWords(test)} (${times}); ${hits}.`;
    });
    const results = targets.flatMap((own) => {
      const [cold, warm] = ["cold", "warm"].map((name) => own.find(({ step }) => step === name)?.ttftMs?.median);
      return [
        ...resultOf(own[0].target, "speed-up", "times", cold && warm && ratio(cold, warm)),
        ...own.flatMap((step) => [
          ...resultOf(step.target, "hits by counters", "share", exactly(countedHits(step)), step.step),
          ...resultOf(step.target, "hits by usage", "share", exactly(reportedHits(step, own)), step.step),
        ]),
      ];
    });
    return { answers, results, plots: [firstTokenPlot(view.steps)] };
  },
};

/** A prefix asked for again at once must be this much faster for time alone to tell a hit from a miss. */
const TELLING_SPEED_UP = 1.5;

/** The share of a step's prefixes that were still cached, from the best evidence that there is. */
function survival(step: Step, own: readonly Step[]): Estimate | undefined {
  const served = step.rows.filter(({ outcome }) => outcome === "ok");
  if (served.length === 0) return undefined;
  const share = (survived: (row: Row) => boolean): Estimate => shareOf(served.filter(survived).length, served.length);
  if (reportsCache(own)) return share(({ cachedTokens = 0, promptTokens = 1 }) => cachedTokens >= promptTokens / 2);
  // An offloaded prefix misses the device's cache, and comes back all the same.
  const counted = blocksOf([step], "onboardedBlocks") ? undefined : countedHits(step);
  if (counted !== undefined) return shareOf(Math.round(counted * served.length), served.length);
  const [cold, warm] = ["cold", "at once"].map((name) => own.find((one) => one.step === name)?.ttftMs?.median.value);
  if (cold === undefined || warm === undefined || cold < TELLING_SPEED_UP * warm) return undefined;
  return share(({ ttftMs = cold }) => ttftMs < (cold + warm) / 2);
}

function blocksOf(steps: readonly Step[], moved: "offloadedBlocks" | "onboardedBlocks"): number | undefined {
  return total(steps.flatMap(({ readings }) => readings?.engines ?? []).map((engine) => engine[moved]));
}

const isTrial = ({ step }: Step): boolean => step === "at once" || step.startsWith("after ");

const isDelay = ({ step }: Step): boolean => step.startsWith("after delay");

function ordeal(step: Step): string {
  return `${figure(step.level ?? 0)} ${isDelay(step) ? "s idle" : "tokens of other prompts"}`;
}

function evictionAnswer(own: readonly [Step, ...Step[]]): string[] {
  const { target } = own[0];
  const [control, ...trials] = own.filter(isTrial).map((step) => ({ step, share: survival(step, own)?.value }));
  if (!control?.step.ttftMs) return [];
  if (control.share === undefined)
    return [`${target} shows no sign of a prefix cache: it reports no hits, and a repeated prefix is not much faster.`];
  if (control.share < 0.5)
    return [
      `${target} does not keep prefixes: only ${formatPercent(control.share)} were cached when asked for again at once.`,
    ];
  // Of each kind of trial, the hardest that it survived and the mildest that it did not.
  const named = (kept: boolean): string[] => {
    const alike = trials.filter(({ share }) => share !== undefined && share >= 0.5 === kept);
    return groupBy(alike, ({ step }) => String(isDelay(step))).map((kind) => {
      const { step, share = 0 } = (kept && kind.at(-1)) || kind[0];
      return ordeal(step) + (share % 1 === 0 ? "" : ` (${formatPercent(share)} survive)`);
    });
  };
  const [kept, lost] = [named(true), named(false)];
  const fate = [kept.length > 0 && `survives ${listed(kept)}`, lost.length > 0 && `is gone after ${listed(lost)}`]
    .filter(Boolean)
    .join(", and ");
  const [offloaded, onboarded] = [blocksOf(own, "offloadedBlocks"), blocksOf(own, "onboardedBlocks")];
  const moved =
    offloaded === undefined
      ? ""
      : `; ${amount(offloaded, "blocks")} were offloaded and ${figure(onboarded ?? 0)} onboarded`;
  return fate ? [`${target}: a prefix ${fate}${moved}.`] : [];
}

export const kvEviction: Analyzer = {
  question: "Does a prefix survive delay and pressure?",
  metrics: ["ttftMs"],
  enough: 6,
  interpret({ steps }) {
    const targets = byTarget(steps);
    const shares = new Map(targets.flatMap((own) => own.filter(isTrial).map((step) => [step, survival(step, own)])));
    const results = steps.flatMap((step) => [
      ...resultOf(step.target, "survived", "share", shares.get(step), step.step),
      ...resultOf(step.target, "offloaded", "blocks", exactly(blocksOf([step], "offloadedBlocks")), step.step),
      ...resultOf(step.target, "onboarded", "blocks", exactly(blocksOf([step], "onboardedBlocks")), step.step),
    ]);
    const series = seriesOf(
      steps,
      ({ step }) => step,
      (step) => shares.get(step),
    );
    return {
      answers: targets.flatMap(evictionAnswer),
      results,
      plots: [{ title: "Prefixes still cached", unit: "share", style: "bars", series }, firstTokenPlot(steps)],
    };
  },
};
