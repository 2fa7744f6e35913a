import { formatSeconds } from "../../../../common/text/format.ts";
import { judgeRate } from "../../measures/overload.ts";
import type { Target } from "../../client/target.ts";
import type { Lab } from "../../load/lab.ts";
import { arrivals } from "../../stats/random.ts";
import type { Experiment } from "./experiment.ts";
import { inTurn, openLoop, ordinary, timedCount } from "../../load/patterns.ts";

const LEAST_RATE = 0.125;
/** The search ends when the rate that fails is within this factor of the one that holds. */
const PRECISION = 1.13;
const USUAL_STEPS = 9;

/** Doubles until a rate fails, then narrows the gap. Each `yield` is answered with whether that rate held. */
function* search(maxRate: number): Generator<number, void, boolean> {
  let [holds, fails] = [0, Number.POSITIVE_INFINITY];
  for (let rate = Math.min(1, maxRate); rate >= LEAST_RATE || rate === maxRate; ) {
    if (yield rate) holds = rate;
    else fails = rate;
    if (holds >= maxRate || fails <= holds * PRECISION) return;
    rate = Number.isFinite(fails) ? Number(((holds + fails) / 2).toPrecision(3)) : Math.min(2 * holds, maxRate);
  }
}

function* listed(rates: readonly number[]): Generator<number, void, boolean> {
  for (const rate of rates) yield rate;
}

async function holdsAt(lab: Lab, target: Target, rate: number): Promise<boolean> {
  const count = timedCount(lab.options, rate, lab.options.durationMs);
  // Every target meets the same arrival times at the same rate.
  const offsets = arrivals(lab.random("arrivals", rate), count, (1000 * count) / rate);
  const rows = await lab.turn({ name: `rate ${rate}`, level: rate }, [target], (send) =>
    openLoop(lab, send, target, offsets, () => ordinary(lab)),
  );
  return judgeRate(rows, lab.options.slo).verdict === "holds";
}

export const saturation: Experiment = {
  load: ({ rates, maxRate, durationMs }) =>
    `${rates ? `${rates.join(", ")} requests a second` : `rising rates until one fails, at most ${maxRate} requests a second`}, for ${formatSeconds(durationMs / 1000)} each`,
  longestPrompt: (options) => options.promptTokens,
  seconds({ rates, durationMs, requests = Number.POSITIVE_INFINITY, promptTokens, outputTokens }, pace) {
    const tried = rates ?? Array.from({ length: USUAL_STEPS }, (_, step) => 2 ** step);
    return tried.reduce(
      (total, rate) => total + Math.min(durationMs / 1000, requests / rate) + 2 * pace(promptTokens, outputTokens),
      0,
    );
  },
  async run(lab) {
    const { rates, maxRate } = lab.options;
    const searches = lab.targets.map((target) => {
      const steps = rates ? listed(rates) : search(maxRate);
      return { target, steps, next: steps.next() };
    });
    for (let pass = 0; searches.some(({ next }) => !next.done); pass++) {
      for (const one of inTurn(searches, pass)) {
        if (!one.next.done) one.next = one.steps.next(await holdsAt(lab, one.target, one.next.value));
      }
    }
  },
};
