import type { Clock } from "../../common/clock.ts";
import { VERSION } from "../../common/version.ts";
import type { Slo } from "../model/slo.ts";
import { type Note, SNAPSHOT_VERSION, type Snapshot, type SourceStatus } from "../model/snapshot.ts";
import type { Facts } from "../model/source.ts";
import { createAccounting } from "./accounting/index.ts";
import { createLedger } from "./devices/ledger.ts";
import { createRoster } from "./devices/roster.ts";
import { createJudge } from "./findings/index.ts";
import { createJoin } from "./join/index.ts";
import { decide } from "./verdict/decide.ts";
import { createExaminer, type ExaminerOptions } from "./verdict/index.ts";

export interface PipelineOptions extends ExaminerOptions {
  demo: boolean;
  slo?: Slo;
  clock: Clock;
}

/** Turns one round's facts into a snapshot. It does no I/O, and remembers only totals, faults and how long things have held. */
export type Pipeline = (facts: Facts, sources: SourceStatus[]) => Snapshot;

export function createPipeline(options: PipelineOptions): Pipeline {
  const { intervalMs, demo, slo, clock } = options;
  const roster = createRoster();
  const ledger = createLedger(intervalMs);
  const join = createJoin(intervalMs);
  const account = createAccounting(intervalMs);
  const examine = createExaminer(options);
  const judge = createJudge(slo);
  const agent = { version: VERSION, demo, intervalSeconds: intervalMs / 1000 };

  return (facts, sources) => {
    const at = clock.now();
    const { notes, ...joined } = join(ledger(roster(facts), at), facts, at);
    const unjudged: Snapshot = {
      version: SNAPSHOT_VERSION,
      time: clock.wall(),
      at,
      agent,
      host: Object.assign({}, ...facts.host),
      ...joined,
      accounts: account(joined, at),
      findings: [],
      sources: notes?.length ? sources.map((status) => withJoinNotes(status, notes)) : sources,
    };
    const { snapshot, condition } = examine(unjudged, facts);
    const judged = judge(snapshot, condition);
    return { ...judged, health: decide(judged, condition) };
  };
}

function withJoinNotes(status: SourceStatus, notes: Note[]): SourceStatus {
  if (status.source !== "processes") return status;
  return {
    ...status,
    state: status.state === "ok" ? "degraded" : status.state,
    notes: [...(status.notes ?? []), ...notes],
  };
}
