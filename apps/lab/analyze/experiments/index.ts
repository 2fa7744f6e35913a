import type { ExperimentName } from "../../results/rows.ts";
import type { Analyzer } from "./analyzer.ts";
import { kvEviction, prefixCache } from "./caching.ts";
import { decompose } from "./decompose.ts";
import { isolation } from "./isolation.ts";
import { latency, mixed } from "./latency.ts";
import { saturation } from "./saturation.ts";
import { seqlen } from "./seqlen.ts";
import { throughput } from "./throughput.ts";

/** In the order of the report: what people most often came to ask is first. */
export const ANALYZERS: Record<ExperimentName, Analyzer> = {
  saturation,
  latency,
  decompose,
  throughput,
  isolation,
  seqlen,
  mixed,
  "prefix-cache": prefixCache,
  "kv-eviction": kvEviction,
};
