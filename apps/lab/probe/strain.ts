import { monitorEventLoopDelay } from "node:perf_hooks";
import type { Turn } from "../results/manifest.ts";
import { rounded } from "../results/rows.ts";

const RESOLUTION_MS = 5;

/** Starts watching the probe's own event loop, and returns the function that ends this with the result. */
export function watchStrain(): () => Turn["probe"] {
  const delays = monitorEventLoopDelay({ resolution: RESOLUTION_MS });
  const before = performance.eventLoopUtilization();
  delays.enable();
  return () => {
    delays.disable();
    return {
      delayP99Ms: rounded(Math.max(0, delays.percentile(99) / 1e6 - RESOLUTION_MS), 2),
      busy: rounded(performance.eventLoopUtilization(before).utilization || 0, 3),
    };
  };
}
