// How much a running agent slows a loop of small kernel launches, which is the work that driver locks hurt most.
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { mean } from "simple-statistics";
import { VERIFY_SETTINGS } from "../verify/settings.ts";
import { startAccelens } from "./child.ts";
import type { Answer, PyTorch } from "./pytorch.ts";

/** Each is long enough to hold several of the agent's rounds. */
const LOOP_SECONDS = 4;
const LOOPS_WITH_AGENT = 3;
/** The agent's start costs more than its rounds, and is not what is measured. */
const SETTLE_MS = 2500;

export interface Loop extends Pick<Answer, "launchesPerSecond" | "longestBatchSeconds"> {
  withAgent: boolean;
}

export interface Slowdown {
  /** 0.01 means that the loop launched 1% fewer kernels in a second beside the agent. */
  ratio: number;
  /** The range of the loops without the agent, as a share of their mean. A smaller `ratio` is within the noise. */
  noise: number;
  loops: Loop[];
}

export function slowdownOf(loops: Loop[]): Slowdown {
  const rates = (withAgent: boolean): number[] =>
    loops.filter((loop) => loop.withAgent === withAgent).flatMap((loop) => loop.launchesPerSecond ?? []);
  const alone = rates(false);
  return {
    ratio: 1 - mean(rates(true)) / mean(alone),
    noise: (Math.max(...alone) - Math.min(...alone)) / mean(alone),
    loops,
  };
}

/** Only `doctor` takes those flags, each with one value. */
export function withoutVerifyFlags(flags: readonly string[]): string[] {
  const names = new Set<string | undefined>(VERIFY_SETTINGS.map(({ flag }) => `--${flag}`));
  return flags.filter((word, place) => !names.has(word.split("=", 1)[0]) && !names.has(flags[place - 1]));
}

/** `record` is the whole agent without a port. Its recording names the host and its processes, so it is deleted. */
async function besideAgent<T>(flags: readonly string[], leftMs: () => number, work: () => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "accelens-verify-"));
  const file = join(folder, "agent.rec");
  const agent = startAccelens(["record", file, "--duration", "2m", ...withoutVerifyFlags(flags)]);
  const recordedBytes = (): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  function checkRunning(): void {
    const { exitCode, signalCode } = agent.process;
    if (exitCode !== null || signalCode !== null) throw new Error(`the agent stopped: ${agent.failure}`);
  }
  try {
    while (recordedBytes() === 0) {
      checkRunning();
      if (leftMs() <= 0) throw new Error("the agent did not start in time");
      await sleep(100);
    }
    await sleep(SETTLE_MS);
    const result = await work();
    checkRunning();
    return result;
  } finally {
    await agent.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Loops with and without the agent take turns, so that a drift of the machine's speed falls on both. */
export async function measureSlowdown(
  pytorch: PyTorch,
  flags: readonly string[],
  leftMs: () => number,
): Promise<Slowdown> {
  const loop = (): Promise<Answer> => pytorch.ask(`launch ${LOOP_SECONDS}`, leftMs());
  const loops: Loop[] = [{ withAgent: false, ...(await loop()) }];
  for (let turn = 0; turn < LOOPS_WITH_AGENT; turn++) {
    loops.push({ withAgent: true, ...(await besideAgent(flags, leftMs, loop)) });
    loops.push({ withAgent: false, ...(await loop()) });
  }
  return slowdownOf(loops);
}
