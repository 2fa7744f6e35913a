import type { ExperimentName } from "../../results/rows.ts";
import { kvEviction, prefixCache } from "./caching.ts";
import { isolation, throughput } from "./concurrent.ts";
import type { Experiment } from "./experiment.ts";
import { mixed } from "./mixed.ts";
import { saturation } from "./saturation.ts";
import { decompose, latency, seqlen } from "./sequential.ts";

export const EXPERIMENTS: Record<ExperimentName, Experiment> = {
  latency,
  decompose,
  throughput,
  isolation,
  seqlen,
  saturation,
  mixed,
  "prefix-cache": prefixCache,
  "kv-eviction": kvEviction,
};
