import type { Lab } from "../../load/lab.ts";
import type { Options } from "../../load/options.ts";
import type { Pace } from "../../load/setup.ts";

export interface Experiment {
  /** What it sends to each target. */
  load(options: Options): string;
  /** In tokens, so that the context length can be checked first. */
  longestPrompt(options: Options): number;
  /** About how long it takes for each target. */
  seconds(options: Options, pace: Pace): number;
  run(lab: Lab): Promise<void>;
}

/** Replies are this short where only the prompt is the subject. */
export function briefReply({ outputTokens }: Options): number {
  return Math.min(outputTokens, 8);
}
