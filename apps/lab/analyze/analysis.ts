import type { Manifest } from "../results/manifest.ts";
import { type ExperimentName, groupBy } from "../results/rows.ts";
import { adviceFor } from "./advice.ts";
import { type Comparison, compare, judgeTogether } from "../measures/compare.ts";
import { byTarget, differences, type Interpretation } from "./experiments/analyzer.ts";
import { topologiesOf } from "./experiments/decompose.ts";
import { ANALYZERS } from "./experiments/index.ts";
import { causesOf } from "../measures/overload.ts";
import { type Flag, qualityFlags } from "./quality.ts";
import type { RunData } from "../read/run.ts";
import { type Step, stepsOf, targetsOf } from "../measures/steps.ts";
import { estimated, listed } from "../measures/words.ts";

export interface ExperimentAnalysis extends Interpretation {
  experiment: ExperimentName;
  steps: Step[];
  comparisons: Comparison[];
}

export interface RunAnalysis {
  path: string;
  manifest?: Manifest;
  targets: string[];
  /** Targets of which an experiment got no reply at all. */
  silentTargets: string[];
  advice: string[];
  flags: Flag[];
  experiments: ExperimentAnalysis[];
}

/** The second run is the subject of each comparison, and the first its reference. */
export interface Changes {
  flags: Flag[];
  experiments: Pick<ExperimentAnalysis, "experiment" | "answers" | "comparisons">[];
}

export interface Analysis {
  runs: RunAnalysis[];
  changes?: Changes;
}

type Measured = Pick<ExperimentAnalysis, "experiment" | "steps" | "comparisons">;

function measure(run: RunData): Measured[] {
  const targets = targetsOf(run);
  const reference = targets.find((name) => name === "baseline") ?? topologiesOf(targets).baseline ?? targets[0];
  return (Object.keys(ANALYZERS) as ExperimentName[]).flatMap((experiment) => {
    const { metrics, contrast } = ANALYZERS[experiment];
    const steps = stepsOf(run, experiment);
    const across = groupBy(steps, ({ step }) => step).flatMap((same) => {
      const first = same.find(({ target }) => target === reference);
      return first ? same.filter((step) => step !== first).flatMap((step) => compare(first, step, metrics)) : [];
    });
    const within = byTarget(steps).flatMap((own) => {
      const [first, second] = (contrast ?? []).map((name) => own.find(({ step }) => step === name));
      return first && second ? compare(first, second, metrics) : [];
    });
    return steps.length > 0 ? [{ experiment, steps, comparisons: [...within, ...across] }] : [];
  });
}

function interpret(run: RunData, measured: readonly Measured[]): RunAnalysis {
  const silentIn = (steps: readonly Step[]): [Step, ...Step[]][] =>
    byTarget(steps).filter((own) => own.every(({ ttftMs }) => !ttftMs) && own.some(({ failed }) => failed > 0));
  const experiments = measured.map((one) => {
    const { answers, ...rest } = ANALYZERS[one.experiment].interpret({ ...one, slo: run.manifest?.slo });
    const failures = silentIn(one.steps).map(
      (own) =>
        `${own[0].target}: no request succeeded (${causesOf(own.filter(({ kind }) => !kind).flatMap(({ rows }) => rows))}).`,
    );
    const all = [...failures, ...answers];
    return { ...one, ...rest, answers: all.length > 0 ? all : ["Too few steps finished to answer this."] };
  });
  const steps = experiments.flatMap((one) => one.steps);
  return {
    path: run.path,
    manifest: run.manifest,
    targets: targetsOf(run),
    silentTargets: [...new Set(measured.flatMap((one) => silentIn(one.steps).map(([{ target }]) => target)))],
    advice: adviceFor(
      steps,
      experiments.flatMap(({ results }) => results),
      experiments.flatMap(({ comparisons }) => comparisons),
    ),
    flags: qualityFlags(run, steps),
    experiments,
  };
}

/** Targets are matched by name; two runs of one target each are matched whatever the names. */
function counterpart(before: RunData, after: RunData): (target: string) => string {
  const [earlier, later] = [targetsOf(before), targetsOf(after)];
  return (target) => (earlier.length === 1 && later.length === 1 ? (earlier[0] ?? target) : target);
}

function compareRuns(
  before: readonly Measured[],
  after: readonly Measured[],
  earlierName: (target: string) => string,
): Comparison[] {
  const earlier = before.flatMap(({ steps }) => steps);
  return after.flatMap(({ experiment, steps }) =>
    steps.flatMap((step) => {
      const match = earlier.find(
        (one) => one.experiment === experiment && one.step === step.step && one.target === earlierName(step.target),
      );
      return match ? compare(match, step, ANALYZERS[experiment].metrics) : [];
    }),
  );
}

function changesBetween(
  [before, after]: readonly RunAnalysis[],
  comparisons: readonly Comparison[],
  earlierName: (target: string) => string,
): Changes {
  const [first, second] = [before, after].map((run) => {
    const { settings, simulated, targets = [] } = run?.manifest ?? {};
    const load: Record<string, unknown> = {
      ...settings,
      simulated,
      model: [...new Set(targets.map(({ model }) => model))],
    };
    return run?.manifest && load;
  });
  const changed =
    first && second
      ? Object.keys({ ...first, ...second }).filter((name) => String(first[name]) !== String(second[name]))
      : [];
  const flags: Flag[] = [];
  if (changed.length > 0) {
    const pairs = changed.map((name) => `${name} (${first?.[name] ?? "default"}, then ${second?.[name] ?? "default"})`);
    flags.push({ kind: "settings", text: `The runs differ in ${listed(pairs)}.` });
  }
  if (comparisons.length === 0)
    flags.push({ kind: "incomplete", text: "The runs share no experiment, target and step, so nothing is compared." });
  const experiments = groupBy(comparisons, ({ experiment }) => experiment).map((own) => {
    const { experiment } = own[0];
    const [earlier = [], later = []] = [before, after].map((run) =>
      run?.experiments.find((one) => one.experiment === experiment)?.results.filter(({ step }) => !step),
    );
    const moved = later.flatMap(({ target, name, unit, estimate }) => {
      const was = earlier.find((one) => one.name === name && one.target === earlierName(target))?.estimate;
      return was && experiment !== "decompose"
        ? [`${target}: ${name} was ${estimated(was, unit)} and is ${estimated(estimate, unit)}.`]
        : [];
    });
    return { experiment, comparisons: own, answers: [...differences(own, ({ subject }) => subject.target), ...moved] };
  });
  return { flags, experiments };
}

export function analyze(first: RunData, second?: RunData): Analysis {
  const [before, after] = [measure(first), second ? measure(second) : []];
  const earlierName = counterpart(first, second ?? first);
  const between = compareRuns(before, after, earlierName);
  judgeTogether([...before, ...after].flatMap(({ comparisons }) => comparisons).concat(between));
  const runs = [interpret(first, before), ...(second ? [interpret(second, after)] : [])];
  return { runs, changes: second && changesBetween(runs, between, earlierName) };
}
