import { formatSeconds } from "../../../../common/text/format.ts";
import type { Target } from "../../client/target.ts";
import type { Lab, Send } from "../../load/lab.ts";
import type { Options } from "../../load/options.ts";
import { sleep } from "../../client/timeline.ts";
import { briefReply, type Experiment } from "./experiment.ts";
import { closedLoop, halves, inTurn, MAX_TIMED_REQUESTS, ordinary } from "../../load/patterns.ts";

/** All streams start at once, on new connections, so the first request of each is warm-up. */
function keepOpen(lab: Lab, send: Send, target: Target, streams: number, most: number): Promise<unknown> {
  const endMs = lab.timeline.now() + lab.options.durationMs / 2;
  let measured = 0;
  return closedLoop(lab, send, target, streams, (sent) => {
    if (sent === 0) return { ...ordinary(lab), phase: "warmup" };
    if (measured >= most || (sent > 1 && lab.timeline.now() >= endMs)) return undefined;
    measured++;
    return ordinary(lab);
  });
}

export const throughput: Experiment = {
  load: ({ concurrency, durationMs, promptTokens, outputTokens }) =>
    `${concurrency.join(", ")} open streams of ${promptTokens} + ${outputTokens} tokens, for ${formatSeconds(durationMs / 1000)} each`,
  longestPrompt: (options) => options.promptTokens,
  seconds({ concurrency, durationMs, requests = MAX_TIMED_REQUESTS, promptTokens, outputTokens }, pace) {
    const one = pace(promptTokens, outputTokens);
    return concurrency.reduce(
      (total, streams) => total + Math.min(durationMs / 1000, (requests * one) / streams) + 2 * one,
      0,
    );
  },
  async run(lab) {
    // Targets may share devices, so they take turns: each level runs in two rounds, in opposite orders.
    let pass = 0;
    for (const level of lab.options.concurrency) {
      for (const [half, most] of halves(lab.options.requests ?? MAX_TIMED_REQUESTS).entries()) {
        for (const target of inTurn(lab.targets, pass++)) {
          const step = { name: `concurrency ${level}`, level, round: half + 1 };
          await lab.turn(step, [target], (send) => keepOpen(lab, send, target, level, most));
        }
      }
    }
  },
};

const HEAVY_STREAMS = 2;
/** Random pauses keep the light requests from falling into step with the heavy ones. */
const MAX_PAUSE_MS = 100;

const lightRequests = ({ requests = 30 }: Options): number => requests;
const lightTokens = ({ promptTokens }: Options): number => Math.min(promptTokens, 64);
const lightReply = ({ outputTokens }: Options): number => Math.min(outputTokens, 32);

async function lightBeside(lab: Lab, send: Send, target: Target, count: number, heavyStreams: number): Promise<void> {
  const { options } = lab;
  const random = lab.random("pauses", count, heavyStreams);
  let lightsAreDone = false;
  const heavy = closedLoop(lab, send, target, heavyStreams, () =>
    lightsAreDone
      ? undefined
      : { prompt: lab.prompt(options.longTokens), outputTokens: briefReply(options), phase: "background" },
  );
  for (let sent = 0; sent < count; sent++) {
    await sleep(lab.timeline, random() * MAX_PAUSE_MS);
    await send(target, { prompt: lab.prompt(lightTokens(options)), outputTokens: lightReply(options) });
  }
  lightsAreDone = true;
  await heavy;
}

export const isolation: Experiment = {
  load: (options) =>
    `${lightRequests(options)} light requests alone, and as many beside ${HEAVY_STREAMS} open streams of ${options.longTokens}-token prompts`,
  longestPrompt: (options) => options.longTokens,
  seconds: (options, pace) =>
    lightRequests(options) *
    (2 * pace(lightTokens(options), lightReply(options)) + 3 * pace(options.longTokens, 0) + MAX_PAUSE_MS / 1000),
  async run(lab) {
    const conditions = [
      { name: "alone", level: 0 },
      { name: "beside heavy", level: HEAVY_STREAMS },
    ];
    for (const [pass, count] of halves(lightRequests(lab.options)).entries()) {
      for (const condition of inTurn(conditions, pass)) {
        for (const target of inTurn(lab.targets, pass)) {
          await lab.turn({ ...condition, round: pass + 1 }, [target], (send) =>
            lightBeside(lab, send, target, count, condition.level),
          );
        }
      }
    }
  },
};
