import { CATALOG } from "./catalog.ts";
import type { NamedExperiment } from "./experiment.ts";

export const EXPERIMENTS: readonly NamedExperiment[] = await Promise.all(
  Object.entries(CATALOG).map(async ([name, load]) => {
    const { experiment } = await load();
    return { name, ...experiment };
  }),
);

export function experimentNamed(name: string): NamedExperiment {
  const experiment = EXPERIMENTS.find((one) => one.name === name);
  if (!experiment) throw new Error(`there is no experiment named ${name}`);
  return experiment;
}
