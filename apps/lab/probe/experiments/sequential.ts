import type { Options } from "../../load/options.ts";
import { briefReply, type Experiment } from "./experiment.ts";
import { halves, inTurn, oneAtATime, ordinary } from "../../load/patterns.ts";

/** From 72 samples on, the interval of a 95th percentile has both of its bounds. */
const latencyRequests = ({ requests = 80 }: Options): number => requests;

export const latency: Experiment = {
  load: (options) =>
    `${latencyRequests(options)} requests of ${options.promptTokens} + ${options.outputTokens} tokens, one at a time`,
  longestPrompt: (options) => options.promptTokens,
  seconds: (options, pace) => latencyRequests(options) * pace(options.promptTokens, options.outputTokens),
  run: (lab) =>
    oneAtATime(lab, { name: "one at a time" }, lab.targets, latencyRequests(lab.options), () => ordinary(lab)),
};

/** Steps of one prompt length each, up and then down again, so that drift does not pass for a slope. */
function byLength(
  lengthsOf: (options: Options) => number[],
  usual: number,
  reply: (options: Options) => number,
): Experiment {
  const count = ({ requests = usual }: Options): number => requests;
  return {
    load: (options) =>
      `${count(options)} requests at each of ${lengthsOf(options).join(", ")} prompt tokens, one at a time`,
    longestPrompt: (options) => Math.max(...lengthsOf(options)),
    seconds: (options, pace) =>
      lengthsOf(options).reduce((total, tokens) => total + count(options) * pace(tokens, reply(options)), 0),
    async run(lab) {
      for (const [pass, requests] of halves(count(lab.options)).entries()) {
        for (const level of inTurn(lengthsOf(lab.options), pass)) {
          await oneAtATime(lab, { name: `prompt ${level}`, level, round: pass + 1 }, lab.targets, requests, () => ({
            prompt: lab.prompt(level),
            outputTokens: reply(lab.options),
          }));
        }
      }
    },
  };
}

/** So short that there is next to no KV cache to transfer. */
const SHORT_TOKENS = 32;

export const decompose = byLength(
  ({ longTokens }) => [...new Set([Math.min(SHORT_TOKENS, longTokens), longTokens])],
  40,
  ({ outputTokens }) => Math.min(outputTokens, 32),
);

export const seqlen = byLength(({ lengths }) => lengths, 20, briefReply);
