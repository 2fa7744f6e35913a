import type { ProbeTarget } from "../client/target.ts";
import type { Lab, StepLabel } from "./lab.ts";
import { briefReply } from "./load.ts";
import { oneAtATime } from "./patterns.ts";
import { withEnding } from "./prompts.ts";

/** Makes new prefixes, and returns the function that asks one target about each of them, as one turn of a step. */
export function prefixesFor(lab: Lab, target: ProbeTarget, count: number): (step: StepLabel) => Promise<void> {
  const prefixes = Array.from({ length: count }, () => lab.prompt(lab.options.prefixTokens));
  return (step) => {
    const endings = lab.random("endings", target.name, step.name, step.round ?? 1);
    return oneAtATime(lab, step, [target], count, (index) => ({
      prompt: withEnding(endings, prefixes[index] ?? ""),
      outputTokens: briefReply(lab.options),
    }));
  };
}
