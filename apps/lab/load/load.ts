import type { Lab } from "./lab.ts";
import type { Options } from "./options.ts";
import type { IdleSeconds } from "./setup.ts";

/** The requests that an experiment sends. */
export interface Load {
  /** What it sends to each target, for the announcement. */
  describe(options: Options): string;
  /** The length of its longest prompt in tokens, which is checked against the context length before the run. */
  longestPrompt(options: Options): number;
  /** About how long it takes for each target. */
  seconds(options: Options, idleSeconds: IdleSeconds): number;
  /** After Ctrl-C, whatever this awaits from the lab rejects, so that its own `finally` blocks run. */
  run(lab: Lab): Promise<void>;
}

/** Replies are this short where only the prompt is the subject. */
export function briefReply({ outputTokens }: Options): number {
  return Math.min(outputTokens, 8);
}
