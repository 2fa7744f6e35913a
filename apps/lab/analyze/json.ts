import type { Analysis } from "./analysis.ts";

/** It rises when a field changes meaning or goes away. */
const ANALYSIS_VERSION = 1;

/** The analysis without the requests, turns and plots that it was made from. */
export function renderJson({ runs, changes }: Analysis): string {
  const plain = runs.map(({ manifest, experiments, ...run }) => ({
    ...run,
    simulated: manifest?.simulated,
    manifest: manifest && { ...manifest, turns: undefined },
    experiments: experiments.map(({ experiment, answers, results, steps, comparisons }) => ({
      experiment,
      answers,
      results,
      steps: steps.map(({ rows: _rows, allRows: _allRows, turns: _turns, ...summary }) => summary),
      comparisons,
    })),
  }));
  return `${JSON.stringify({ version: ANALYSIS_VERSION, runs: plain, changes }, undefined, 2)}\n`;
}
