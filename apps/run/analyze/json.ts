import { cautionsOf } from "./cautions.ts";
import type { Comparison } from "./compare.ts";
import { DEVICE_FIGURES, type Figure, LANE_FIGURES, type Values } from "./figures.ts";
import type { Summary } from "./summary.ts";

/** It rises when a field changes meaning or goes away. */
const ANALYSIS_VERSION = 1;

function only(figures: readonly Figure[], values: Values): Values {
  return Object.fromEntries(figures.map(({ key }) => [key, values[key]]));
}

function plainSummary(summary: Summary): object {
  const { curves: _curves, values, devices, engines, jobs, findings, ...facts } = summary;
  return {
    ...facts,
    ...values,
    devices: devices.map(({ name, values, ...device }) => ({
      device: name,
      ...device,
      ...only(DEVICE_FIGURES, values),
      meanLanes: only(LANE_FIGURES, values),
    })),
    engines: engines.map(({ name, seconds, values }) => ({ name, seconds, ...values })),
    jobs: jobs.map(({ name, seconds, values }) => ({ name, seconds, ...values })),
    findings,
    warnings: cautionsOf(summary),
  };
}

export function plainAnalysis(summaries: readonly Summary[], comparison?: Comparison, warnings?: string[]): object {
  const changes = comparison && {
    sentences: comparison.sentences,
    figures: comparison.differences.map((difference) => ({ ...difference, figure: difference.figure.key })),
    warnings,
  };
  return { version: ANALYSIS_VERSION, recordings: summaries.map(plainSummary), changes };
}
