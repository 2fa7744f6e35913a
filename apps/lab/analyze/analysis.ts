import { judgeTogether } from "../measures/compare.ts";
import type { RunData } from "../results/run-data.ts";
import { changesBetween, counterpart, pairSteps, type RunChanges } from "./changes.ts";
import { interpret, measure, type RunAnalysis } from "./run-analysis.ts";

export interface Analysis {
  runs: RunAnalysis[];
  changes?: RunChanges;
}

export function analyze(first: RunData, second?: RunData): Analysis {
  const before = measure(first);
  const after = second ? measure(second) : [];
  const pairs = second ? pairSteps(before, after, counterpart(first, second)) : [];
  const within = [...before, ...after].flatMap(({ comparisons }) => comparisons);
  judgeTogether([...within, ...pairs.flatMap(({ comparisons }) => comparisons)]);
  const earlier = interpret(first, before);
  if (!second) return { runs: [earlier] };
  const later = interpret(second, after);
  return { runs: [earlier, later], changes: changesBetween(earlier, later, pairs) };
}
