import { formatSeconds } from "../../../../common/text/format.ts";
import type { Target } from "../../client/target.ts";
import type { Lab, Step } from "../../load/lab.ts";
import type { Options } from "../../load/options.ts";
import { withEnding } from "../../load/prompts.ts";
import { peak } from "../../telemetry/readings.ts";
import { sleep } from "../../client/timeline.ts";
import { briefReply, type Experiment } from "./experiment.ts";
import { closedLoop, inTurn, oneAtATime } from "../../load/patterns.ts";

/** Few enough to fit any cache together, and enough to be worth a reading of the engine's counters. */
const PREFIXES_AT_ONCE = 4;
const PRESSURE_STREAMS = 4;
const PRESSURE_OF_CAPACITY = [0.25, 1.5];
const PRESSURE_WHEN_UNKNOWN = [32_768, 262_144];
const MAX_OWN_PRESSURE = 2_000_000;

/** Prefixes that one target is asked about twice. */
function prefixesFor(lab: Lab, target: Target, count: number): (step: Step) => Promise<void> {
  const prefixes = Array.from({ length: count }, () => lab.prompt(lab.options.prefixTokens));
  return (step) => {
    const endings = lab.random("endings", target.name, step.name, step.round ?? 1);
    return oneAtATime(lab, step, [target], count, (index) => ({
      prompt: withEnding(endings, prefixes[index] ?? ""),
      outputTokens: briefReply(lab.options),
    }));
  };
}

const cachePrefixes = ({ requests = 20 }: Options): number => requests;

export const prefixCache: Experiment = {
  load: (options) =>
    `${cachePrefixes(options)} prefixes of ${options.prefixTokens} tokens, each sent twice, one at a time`,
  longestPrompt: (options) => options.prefixTokens,
  seconds: (options, pace) =>
    cachePrefixes(options) * (pace(options.prefixTokens, briefReply(options)) + pace(0, briefReply(options))),
  async run(lab) {
    for (let pass = 0, left = cachePrefixes(lab.options); left > 0; pass++, left -= PREFIXES_AT_ONCE) {
      for (const target of inTurn(lab.targets, pass)) {
        const ask = prefixesFor(lab, target, Math.min(left, PREFIXES_AT_ONCE));
        await ask({ name: "cold", round: pass + 1 });
        await ask({ name: "warm", round: pass + 1 });
      }
    }
  },
};

const evictionPrefixes = ({ requests = 6 }: Options): number => requests;

/** The same for all targets, so that they can be compared. */
function pressureLevels(lab: Lab): number[] {
  if (lab.options.pressure) return lab.options.pressure;
  const capacity = peak(lab.targets.map(lab.kvCapacityTokens));
  if (capacity === undefined) return PRESSURE_WHEN_UNKNOWN;
  return [...new Set(PRESSURE_OF_CAPACITY.map((share) => Math.min(MAX_OWN_PRESSURE, Math.round(share * capacity))))];
}

async function press(lab: Lab, target: Target, tokens: number): Promise<void> {
  let left = tokens;
  await lab.turn({ name: `pressure ${tokens}`, level: tokens }, [target], (send) =>
    closedLoop(lab, send, target, PRESSURE_STREAMS, () => {
      if (left <= 0) return undefined;
      const length = Math.min(left, lab.options.longTokens);
      left -= length;
      return { prompt: lab.prompt(length), outputTokens: briefReply(lab.options), phase: "background" };
    }),
  );
}

export const kvEviction: Experiment = {
  load(options) {
    const delays = options.delaysMs.map((delay) => formatSeconds(delay / 1000)).join(", ");
    const own = `up to 1.5 times its KV cache (${PRESSURE_WHEN_UNKNOWN.at(-1)} tokens if unknown, at most ${MAX_OWN_PRESSURE})`;
    const pressure = options.pressure ? `${options.pressure.join(", ")} tokens` : own;
    return `${evictionPrefixes(options)} prefixes again at once, after ${delays} idle, and after ${pressure} of other prompts`;
  },
  longestPrompt: (options) => Math.max(options.prefixTokens, options.longTokens),
  seconds(options, pace) {
    const { delaysMs, pressure = PRESSURE_WHEN_UNKNOWN } = options;
    const asking = 2 * evictionPrefixes(options) * pace(options.prefixTokens, briefReply(options));
    const waits = [0, ...delaysMs.map((delay) => delay / 1000), ...pressure.map((tokens) => pace(tokens, 0))];
    return waits.reduce((total, seconds) => total + seconds + asking, 0);
  },
  async run(lab) {
    const trials = [
      { name: "at once", level: 0, meanwhile: async () => {} },
      ...lab.options.delaysMs.map((delay) => ({
        name: `after delay ${delay / 1000}s`,
        level: delay / 1000,
        meanwhile: () => sleep(lab.timeline, delay),
      })),
      ...pressureLevels(lab).map((tokens) => ({
        name: `after pressure ${tokens}`,
        level: tokens,
        meanwhile: (target: Target) => press(lab, target, tokens),
      })),
    ];
    // Asking refreshes a prefix, so each trial has its own. Targets may share a cache, so they do not overlap.
    for (const [pass, { name, level, meanwhile }] of trials.entries()) {
      for (const target of inTurn(lab.targets, pass)) {
        const ask = prefixesFor(lab, target, evictionPrefixes(lab.options));
        await ask({ name: "cold", round: pass + 1 });
        await meanwhile(target);
        await ask({ name, level });
      }
    }
  },
};
