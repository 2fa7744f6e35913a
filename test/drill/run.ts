import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning } from "../support/processes.ts";
import { seconds, type Violation } from "./checks.ts";
import { checkExit } from "./exits.ts";
import { checkGrowth, type Footprint, footprintOf, periodsOf } from "./footprint.ts";
import type { Trouble } from "./health.ts";
import { LENIENT, STRICT } from "./limits.ts";
import { planOf, type Step } from "./plan.ts";
import { type Rig, startRig } from "./rig.ts";

export interface Options {
  seed: number;
  lengthMs: number;
  /** Faults end early, and memory and descriptors have to stay flat. */
  soak?: boolean;
  lenient?: boolean;
  /** Print the agent's log too. */
  verbose?: boolean;
}

const FAULTY_SHARE_OF_SOAK = 0.6;
const FOOTPRINT_EVERY_MS = 2000;

async function play(rig: Rig, steps: Step[], began: number, say: (text: string) => void) {
  for (const { kind, target, fault, atMs, holdMs } of steps) {
    await sleep(Math.max(0, began + atMs - performance.now()));
    const label = target === undefined ? kind : `${kind} (${target})`;
    const trouble: Trouble = { touches: fault.touches, blinds: fault.blinds, from: performance.now() };
    rig.health.troubles.push(trouble);
    say(`+ ${label}`);
    const undo = await fault.inject(rig);
    if (undo) {
      await sleep(holdMs);
      trouble.blindedTo = performance.now();
      await undo();
      say(`- ${label}`);
    }
    trouble.to = performance.now();
  }
}

/** Runs one drill. It must be the first process in namespaces of its own, and prints what it does. */
export async function runDrill({ seed, lengthMs, soak, lenient, verbose }: Options) {
  const limits = lenient ? LENIENT : STRICT;
  const violations: Violation[] = [];
  const say = (text: string, at = performance.now()) => console.log(`${seconds(at).padStart(9)}  ${text}`);
  let lastAt: number | undefined;
  const violation = (one: Violation, at?: number) => {
    // A crowd can fail hundreds of times in the same way.
    if (one.detail !== violations.at(-1)?.detail || at !== lastAt)
      say(`VIOLATION ${one.invariant}: ${one.detail} (load ${loadavg()[0].toFixed(1)})`, at);
    lastAt = at;
    violations.push(one);
  };
  const rig = await startRig(limits, { violation, agentLog: (text) => verbose && text && say(text.trimEnd()) });

  const checkUntil = async (done: () => boolean) => {
    const end = performance.now() + lengthMs + 2 * limits.recoveryMs;
    while (!done()) {
      if (!isRunning(rig.agent.pid)) throw new Error(`the agent has ended: ${JSON.stringify(await rig.agent.exited)}`);
      if (performance.now() > end) throw new Error("Prometheus has stopped getting scrapes");
      await sleep(1000);
      await rig.checkNewScrapes();
    }
  };
  await checkUntil(() => rig.health.settled);

  const plan = planOf(seed, soak ? lengthMs * FAULTY_SHARE_OF_SOAK : lengthMs);
  const footprints: Footprint[] = [];
  const sampler = soak ? setInterval(() => footprints.push(footprintOf(rig.agent.pid)), FOOTPRINT_EVERY_MS) : undefined;
  let playing = true;
  const began = performance.now();
  const played = Promise.all([sleep(lengthMs), ...plan.map((steps) => play(rig, steps, began, say))]).then(() => {
    playing = false;
    clearInterval(sampler);
  });
  await Promise.all([played, checkUntil(() => !playing && rig.health.settled)]);

  const periods = soak ? periodsOf(footprints) : [];
  if (soak) for (const one of checkGrowth(periods, FAULTY_SHARE_OF_SOAK)) violation(one);
  for (const one of await checkExit(rig, rig.agent, "SIGKILL", limits)) violation(one);
  for (const one of await checkExit(rig, await rig.launch(), "SIGTERM", limits)) violation(one);

  return {
    faults: plan.flat().map(({ kind }) => kind),
    pods: rig.cluster.podsStarted(),
    scrapes: rig.counts,
    checked: rig.health.checked,
    slowestRecovery: [...rig.health.slowestRecovery].sort(([, a], [, b]) => b - a),
    periods,
    violations,
  };
}

export type Result = Awaited<ReturnType<typeof runDrill>>;
