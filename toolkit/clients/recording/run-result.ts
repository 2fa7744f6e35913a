import * as z from "zod/mini";
import type { Snapshot } from "../../../agent/model/snapshot.ts";

const runResultSchema = z.object({
  program: z.optional(z.string()),
  exitCode: z.number(),
  durationSeconds: z.number(),
  energyJoules: z.optional(z.number()),
  peakMemoryBytes: z.optional(z.number()),
});

/** How the command of `run --record` ended. The last frame repeats a snapshot, with this under `run`. */
export type RunResult = z.infer<typeof runResultSchema>;

export function runResultOf(snapshot: Snapshot): RunResult | undefined {
  return "run" in snapshot ? runResultSchema.safeParse(snapshot.run).data : undefined;
}
