import { within } from "../../../common/deadline.ts";
import { messageOf } from "../../../common/errors.ts";
import { formatSeconds } from "../../../common/text/format.ts";
import type { Destructive } from "../experiments/experiment.ts";
import type { Lab } from "../load/lab.ts";

const UNDO_LIMIT_MS = 120_000;

/** Undoes a destructive experiment. If that fails, the user and the results are told, and this throws. */
export async function undo(name: string, effect: Destructive, { targets, options, note }: Lab): Promise<void> {
  const signal = AbortSignal.timeout(UNDO_LIMIT_MS);
  try {
    const undone = effect.undo({ targets, options, note, signal }).then(() => true);
    if (!(await within(undone, UNDO_LIMIT_MS))) throw new Error(`it took over ${formatSeconds(UNDO_LIMIT_MS / 1000)}`);
  } catch (error) {
    note(`What ${name} changed could not be undone, so put it back by hand. It was to ${effect.breaks(options)}.`);
    throw new Error(`cannot undo ${name}: ${messageOf(error)}`);
  }
  note(`What ${name} changed has been undone.`);
}
