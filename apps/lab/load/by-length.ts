import type { Load } from "./load.ts";
import type { Options } from "./options.ts";
import { halves, inTurn, oneAtATime } from "./patterns.ts";

/** Steps of one prompt length each, up and then down again, so that drift does not pass for a slope. */
export function byLength(
  lengthsOf: (options: Options) => number[],
  usual: number,
  reply: (options: Options) => number,
): Load {
  const count = ({ requests = usual }: Options): number => requests;
  return {
    describe: (options) =>
      `${count(options)} requests at each of ${lengthsOf(options).join(", ")} prompt tokens, one at a time`,
    longestPrompt: (options) => Math.max(...lengthsOf(options)),
    seconds: (options, idleSeconds) =>
      lengthsOf(options).reduce((total, tokens) => total + count(options) * idleSeconds(tokens, reply(options)), 0),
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
