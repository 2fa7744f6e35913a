import fc from "fast-check";
import { afterAll } from "vitest";
import { cleanUp } from "./processes.ts";

// FUZZ_RUNS and FUZZ_SEED turn the quick, repeatable property tests into a long search.
fc.configureGlobal({ seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 100) });

afterAll(cleanUp);
