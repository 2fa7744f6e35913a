import type { Snapshot } from "../../../agent/model/snapshot.ts";

/** How the command of `run --record` ended. The last frame repeats a snapshot, with this under `run`. */
export interface RunResult {
  program?: string;
  exitCode: number;
  durationSeconds: number;
  energyJoules?: number;
  peakMemoryBytes?: number;
}

export function withRunResult(snapshot: Snapshot, result: RunResult): Snapshot & { run: RunResult } {
  const { program, exitCode, durationSeconds, energyJoules, peakMemoryBytes } = result;
  return { ...snapshot, run: { program, exitCode, durationSeconds, energyJoules, peakMemoryBytes } };
}
