// The steps of the hardware check. Each has a time limit, and one that fails does not stop the others.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../common/errors.ts";
import { Aliases } from "../capture/aliases.ts";
import type { Verification } from "../verify/format.ts";
import { startAccelens } from "./child.ts";
import { checkLanes, LOADS, type Load, loadedDevice } from "./lanes.ts";
import { PyTorch } from "./pytorch.ts";
import { RESULTS_VERSION, type Results, type Step, stepLine, writeResults } from "./results.ts";
import { measureSlowdown } from "./slowdown.ts";

const LIMIT_MS = { all: 175_000, verify: 60_000, capture: 20_000, pytorch: 45_000, load: 40_000, slowdown: 55_000 };
/** No step can do its work in less. */
const SHORTEST_STEP_MS = 4000;
/** The driver's power and utilization are means over up to a second, which have to be of this load alone. */
const SETTLE_MS = 1500;
const RESULT_OF_VERDICT = { agree: "pass", differ: "fail", unknown: "unknown" } as const;

type Outcome = Pick<Step, "result" | "detail">;
/** The time that the step has left. */
type LeftMs = () => number;

function tally({ counts, problems }: Verification): string {
  const readings = `${counts.agree} readings agree, ${counts.differ} differ, ${counts.not_comparable} not comparable`;
  return [readings, ...problems].join("; ");
}

export class HardwareCheck {
  readonly #results: Results = { version: RESULTS_VERSION, steps: [], loads: [] };
  readonly #pytorch = new PyTorch();
  readonly #aliases = new Aliases();
  readonly #end = performance.now() + LIMIT_MS.all;
  readonly #folder: string;
  readonly #flags: readonly string[];

  /** `flags` go to every accelens command. */
  constructor(folder: string, flags: readonly string[]) {
    this.#folder = folder;
    this.#flags = flags;
  }

  /** The steps that tell most come first, in case the time runs out. */
  async run(): Promise<Results> {
    this.#pytorch.start();
    await this.#step("verify", LIMIT_MS.verify, (leftMs) => this.#verifyUnloaded(leftMs));
    await this.#step("capture", LIMIT_MS.capture, (leftMs) => this.#capture("capture.json", leftMs));
    if ((await this.#step("PyTorch", LIMIT_MS.pytorch, (leftMs) => this.#findPyTorch(leftMs))) === "pass") {
      for (const load of LOADS) await this.#step(load.title, LIMIT_MS.load, (leftMs) => this.#checkLoad(load, leftMs));
      await this.#step("launch loop", LIMIT_MS.slowdown, (leftMs) => this.#timeLaunches(leftMs));
      await this.#step("capture under load", LIMIT_MS.capture, async (leftMs) => {
        await this.#startLoad("bf16", leftMs);
        return this.#capture("capture-under-load.json", leftMs);
      });
    }
    await this.#pytorch.stop();
    return this.#results;
  }

  async #step(name: string, limitMs: number, work: (leftMs: LeftMs) => Promise<Outcome>): Promise<Step["result"]> {
    const start = performance.now();
    const leftMs = (): number => Math.max(0, Math.min(start + limitMs, this.#end) - performance.now());
    let outcome: Outcome = { result: "unknown", detail: "no time was left for it" };
    try {
      if (leftMs() >= SHORTEST_STEP_MS) outcome = await work(leftMs);
    } catch (error) {
      outcome = { result: "unknown", detail: this.#aliases.message(messageOf(error)) };
    }
    const step = { name, ...outcome, seconds: Math.round(performance.now() - start) / 1000 };
    this.#results.steps.push(step);
    writeResults(this.#folder, this.#results);
    process.stdout.write(`${stepLine(step)}\n`);
    return step.result;
  }

  async #verify(leftMs: LeftMs): Promise<Verification> {
    const doctor = startAccelens(["doctor", "--verify", "--json", ...this.#flags]);
    const output = await doctor.output(leftMs());
    if (output === "") throw new Error(doctor.failure);
    return JSON.parse(output);
  }

  async #verifyUnloaded(leftMs: LeftMs): Promise<Outcome> {
    const verification = await this.#verify(leftMs);
    this.#results.verification = verification;
    return { result: RESULT_OF_VERDICT[verification.verdict], detail: tally(verification) };
  }

  async #capture(name: string, leftMs: LeftMs): Promise<Outcome> {
    const file = join(this.#folder, name);
    const doctor = startAccelens(["doctor", "--capture", file, ...this.#flags]);
    await doctor.output(leftMs());
    if (!existsSync(file)) throw new Error(doctor.failure);
    return { result: "pass", detail: `wrote ${name}` };
  }

  async #findPyTorch(leftMs: LeftMs): Promise<Outcome> {
    try {
      const { pytorch } = await this.#pytorch.ready(leftMs());
      return { result: "pass", detail: `version ${pytorch}` };
    } catch (error) {
      // A machine need not have PyTorch, but one that is there and does not start leaves the lanes in doubt.
      const isAbsent = /Python was not found|No module named 'torch'|sees no CUDA device/.test(messageOf(error));
      if (!isAbsent) throw error;
      return { result: "skipped", detail: `${messageOf(error)}. The lanes and the launch loop were not checked` };
    }
  }

  async #startLoad(name: string, leftMs: LeftMs): Promise<void> {
    await this.#pytorch.ask(name, leftMs());
    await sleep(SETTLE_MS);
  }

  async #checkLoad(load: Load, leftMs: LeftMs): Promise<Outcome> {
    await this.#startLoad(load.name, leftMs);
    let verification: Verification;
    let workPerSecond: number | undefined;
    try {
      verification = await this.#verify(leftMs);
    } finally {
      // This also brings to light a load that died meanwhile, whose quiet lanes would be blamed on accelens.
      ({ workPerSecond } = await this.#pytorch.ask("stop", SHORTEST_STEP_MS));
    }
    const device = loadedDevice(this.#results.verification?.devices ?? [], verification.devices);
    const checks = checkLanes(load, device, workPerSecond ?? 0);
    this.#results.loads.push({ load: load.name, device: device?.device, workPerSecond, checks, verification });

    const results = [RESULT_OF_VERDICT[verification.verdict], ...checks.map(({ result }) => result)];
    const passed = checks.filter(({ result }) => result === "pass").length;
    const detail = `${passed} of ${checks.length} lanes as expected; ${tally(verification)}`;
    if (results.includes("fail")) return { result: "fail", detail };
    return { result: results.includes("unknown") ? "unknown" : "pass", detail };
  }

  async #timeLaunches(leftMs: LeftMs): Promise<Outcome> {
    const slowdown = await measureSlowdown(this.#pytorch, this.#flags, leftMs);
    this.#results.slowdown = slowdown;
    const percent = (ratio: number): string => `${(Math.abs(ratio) * 100).toFixed(2)}%`;
    const change = `${percent(slowdown.ratio)} ${slowdown.ratio < 0 ? "faster" : "slower"} beside the agent`;
    return { result: "measured", detail: `${change}; without it, loops differ by ${percent(slowdown.noise)}` };
  }
}
