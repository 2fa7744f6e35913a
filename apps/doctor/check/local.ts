import type { Agent } from "../../../agent/model/agent.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Source, SourceGroup } from "../../../agent/model/source.ts";
import { isAwaited } from "../../../agent/pipeline/verdict/condition.ts";
import { prepareSampling } from "../../../agent/sampling.ts";
import { VERDICT_GROUPS } from "../../../agent/source-groups.ts";
import { writeClearNote } from "../../../agent/sources/state/files.ts";
import { within } from "../../../common/deadline.ts";
import { silentLog } from "../../../common/log.ts";
import type { Settings } from "../../../common/settings/setting.ts";

/** A driver that hangs must not hold up the first round, because the kernel log may already say why it hangs. */
const FIRST_ROUND_PHASE_MS = 250;
/** However late it is, as on a busy machine, a round gets this long to end. */
const LEAST_ROUND_MS = 300;
const LATE_STOP_MS = 150;
const ROUND_AFTER_CLEAR_MS = 65_000;

/** Loads the groups one after the other, so that a driver starts up while the rest of the program is still loading. */
const WITH_HEAD_START: SourceGroup = {
  settings: [],
  async create(context) {
    const sources: Source[] = [];
    for (const group of VERDICT_GROUPS) {
      const created = await group.create(context);
      for (const source of created) source.headStart?.();
      sources.push(...created);
    }
    return sources;
  },
};

/** The pods' names add nothing to a verdict. */
function isComplete({ sources }: Snapshot): boolean {
  return !sources.some((status) => isAwaited(status) && status.source !== "pods");
}

async function settled(agent: Agent, deadline: number): Promise<Snapshot> {
  let snapshot = await agent.next(Math.max(deadline - performance.now(), LEAST_ROUND_MS));
  // Only the second round tells whether the state could be stored, and which of the kubelet's pods have finished.
  do snapshot = await agent.next(Math.max(deadline - performance.now(), 0));
  while (!isComplete(snapshot) && performance.now() < deadline);
  return snapshot;
}

export interface LocalCheck {
  /** Milliseconds after the start of the process. */
  deadline: number;
  /** The state folder, when its faults are to be cleared. */
  clearIn?: string;
}

/** Reads this machine for as long as a verdict needs. */
export async function readNode(setting: Settings, { deadline, clearIn }: LocalCheck): Promise<Snapshot> {
  const options = { groups: [WITH_HEAD_START], keepsState: true, firstRoundPhaseMs: FIRST_ROUND_PHASE_MS };
  const agent = await prepareSampling(setting, silentLog, options);
  agent.start();
  try {
    const snapshot = await settled(agent, deadline);
    if (!agent.ready()) throw new Error("no source answered in time; try a longer --wait");
    if (clearIn === undefined) return snapshot;
    // The log has been read to its end by now, so the note also covers the lines that no agent had seen.
    await writeClearNote(clearIn);
    // A round that was under way has looked for the note too early.
    await agent.next(ROUND_AFTER_CLEAR_MS);
    return await agent.next(ROUND_AFTER_CLEAR_MS);
  } finally {
    // A driver's process that hangs, or is slow to shut down, would be given most of a second to end. It dies with this one in any case.
    const limitMs = Math.max(deadline - performance.now(), LATE_STOP_MS);
    await (clearIn === undefined ? within(agent.stop(), limitMs) : agent.stop());
  }
}
