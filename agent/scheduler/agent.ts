import { within } from "../../common/deadline.ts";
import { messageOf } from "../../common/errors.ts";
import type { Log } from "../../common/log.ts";
import type { Agent } from "../model/agent.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Facts, noFacts, PHASES, type Source } from "../model/source.ts";
import { deviceLogger } from "../pipeline/devices/log.ts";
import { createPipeline, type PipelineOptions } from "../pipeline/index.ts";
import { SourceRunner } from "./runner.ts";
import { startSlowTier } from "./slow-tier.ts";

export interface AgentOptions extends PipelineOptions {
  sources: readonly Source[];
  log: Log;
  /** How long each phase of the first round waits for its sources. */
  firstRoundPhaseMs?: number;
  /** Asked in each round. While it is less than the interval, it is the time until the next round. */
  hurriedMs?: () => number;
}

const FIRST_ROUND_PHASE_MS = 3000;
const WARM_UP_MS = 10_000;
const CLOSE_MS = 1600;

/** An agent that samples nothing until `start` is called. */
export function createAgent(options: AgentOptions): Agent & { start(): void } {
  const { intervalMs, clock, log, firstRoundPhaseMs = FIRST_ROUND_PHASE_MS } = options;
  const runners = options.sources.map((source) => new SourceRunner(source, intervalMs, clock, log));
  const phases = PHASES.map((phase) => runners.filter((runner) => runner.source.phase === phase));
  const pipeline = createPipeline(options);
  const logDevices = deviceLogger(log);
  const listeners = new Set<(snapshot: Snapshot) => void>();

  let facts = noFacts();
  let snapshot = pipeline(facts, []);
  let rounds = 0;
  let slowBeat = false;
  let stopped = false;
  let timer: NodeJS.Timeout | undefined;
  let stopSlowTier: (() => void) | undefined;

  function periodMs(): number {
    return Math.min(intervalMs, options.hurriedMs?.() ?? intervalMs);
  }

  function gather(): Facts {
    const now = clock.now();
    const all = noFacts();
    for (const runner of runners) {
      const own = runner.current(now).facts;
      for (const kind in own) append(all, own, kind as keyof Facts);
    }
    return all;
  }

  /** Waits only briefly for a slow source: what it finds later goes into the next round. */
  async function sampleDueSources(): Promise<void> {
    const slow = slowBeat;
    slowBeat = false;
    const end = clock.now() + Math.min(intervalMs / 4, periodMs());
    for (const phase of phases) {
      const due = phase.filter((runner) => runner.isDue(slow));
      if (due.length === 0 || stopped) continue;
      const known = gather();
      const pending = due.map((runner) => runner.sample(known)).filter((sample) => sample !== undefined);
      if (pending.length > 0) await within(Promise.all(pending), rounds === 0 ? firstRoundPhaseMs : end - clock.now());
    }
  }

  async function round(plannedAt: number): Promise<void> {
    await sampleDueSources();
    if (stopped) return;
    // Rounds keep to a grid, so they do not drift. After an overrun the grid starts anew.
    const now = clock.now();
    const period = periodMs();
    const next = rounds > 0 && plannedAt + period > now ? plannedAt + period : now + period;
    timer = setTimeout(round, next - now, next);
    try {
      facts = gather();
      snapshot = pipeline(
        facts,
        runners.map((runner) => runner.report(now)),
      );
      rounds++;
      logDevices(snapshot.devices);
      for (const listener of listeners) listener(snapshot);
    } catch (error) {
      log.error({ err: error }, `a sampling round failed: ${messageOf(error)}`);
    }
  }

  function subscribe(listener: (snapshot: Snapshot) => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  /** The snapshot once `condition` holds, or the latest after `limitMs`. */
  async function once(condition: () => boolean, limitMs: number): Promise<Snapshot> {
    if (condition()) return snapshot;
    let unsubscribe = (): void => {};
    const met = new Promise<void>((resolve) => {
      unsubscribe = subscribe(() => condition() && resolve());
    });
    await within(met, limitMs);
    unsubscribe();
    return snapshot;
  }

  return {
    start() {
      stopSlowTier = startSlowTier(() => {
        slowBeat = true;
      });
      void round(clock.now());
    },
    snapshot: () => snapshot,
    facts: () => facts,
    ready: () => rounds > 0,
    subscribe,
    next(limitMs) {
      const seen = rounds;
      return once(() => rounds > seen, limitMs);
    },
    warmedUp: () =>
      once(() => rounds > 1 && !runners.some((runner) => runner.current(clock.now()).warming), WARM_UP_MS),
    async stop() {
      stopped = true;
      clearTimeout(timer);
      stopSlowTier?.();
      await within(Promise.allSettled(options.sources.map(async (source) => source.close?.())), CLOSE_MS);
    },
  };
}

export function startAgent(options: AgentOptions): Agent {
  const agent = createAgent(options);
  agent.start();
  return agent;
}

function append<K extends keyof Facts>(all: Facts, own: Partial<Facts>, kind: K): void {
  const items = own[kind];
  if (items) all[kind] = (all[kind].length === 0 ? items : [...all[kind], ...items]) as Facts[K];
}
