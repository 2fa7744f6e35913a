import { type ChildProcess, spawn } from "node:child_process";
import { within } from "../../../common/deadline.ts";
import { codeOf, messageOf } from "../../../common/errors.ts";
import { Guard } from "./guard.ts";

const MAX_OUTPUT_BYTES = 1024 * 1024;
/** How long a killed process is given to go, before it counts as stuck. */
const KILL_MS = 500;
/** How long output is waited for after the command's end. A daemon that it has started may hold it open for good. */
const LAST_OUTPUT_MS = 500;

export interface RunFailure {
  /** `refused`: it ended by itself, with an error. `hung`: it passed its deadline. `broken`: anything else. */
  kind: "refused" | "hung" | "broken";
  /** Completes "COMMAND …", and quotes none of its output. */
  detail: string;
}

export interface RunResult {
  stdout: string;
  stderr: string;
  failure?: RunFailure;
}

export interface RunOptions {
  deadlineMs: number;
  /** For a command that never exits: it is ended, without a failure, once its output so far is enough. */
  enough?(stdout: string): boolean;
}

/** Runs commands without a shell, one at a time, each in a process group that is ended with it. */
export class ToolRunner {
  readonly #environment = { ...process.env, LC_ALL: "C", LANG: "C", LANGUAGE: "C", NO_COLOR: "1" };
  readonly #guard = new Guard();
  #running: { child: ChildProcess; exited: Promise<void> } | undefined;
  #closed = false;

  /** Never rejects. */
  async run(file: string, args: readonly string[], options: RunOptions): Promise<RunResult> {
    const unstarted = (detail: string): RunResult => ({ stdout: "", stderr: "", failure: { kind: "broken", detail } });
    if (this.#closed) return unstarted("was not started, as the agent is stopping");
    if (this.#running) return unstarted("was not started, as its last run is stuck in the kernel and cannot be ended");
    try {
      this.#guard.prepare();
      const child = spawn(file, args, { stdio: ["ignore", "pipe", "pipe"], detached: true, env: this.#environment });
      if (child.pid === undefined) throw await new Promise((resolve) => child.once("error", resolve));
      return await this.#supervise(child, options);
    } catch (error) {
      return unstarted(`could not be started (${codeOf(error) ?? messageOf(error)})`);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#end();
    await this.rest();
  }

  /** Leaves no process behind until the next run. */
  async rest(): Promise<void> {
    await within(this.#guard.release(), KILL_MS);
  }

  async #supervise(child: ChildProcess, options: RunOptions): Promise<RunResult> {
    this.#guard.watch(child.pid);
    const exited = new Promise<void>((resolve) =>
      child.once("exit", () => {
        // What it left behind would pile up, and would hold its output open.
        killGroup(child);
        this.#guard.watch(undefined);
        this.#running = undefined;
        resolve();
      }),
    );
    this.#running = { child, exited };
    const result = await collect(child, options);
    child.stdout?.destroy();
    child.stderr?.destroy();
    await this.#end();
    return result;
  }

  async #end(): Promise<void> {
    if (!this.#running) return;
    const { child, exited } = this.#running;
    killGroup(child);
    await within(exited, KILL_MS);
    child.unref();
  }
}

function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGKILL");
  } catch {
    // The group is empty.
  }
}

function failureOf(code: number | null, signal: string | null): RunFailure | undefined {
  if (signal) return { kind: "broken", detail: `was ended by ${signal}` };
  return code === 0 ? undefined : { kind: "refused", detail: `exited with status ${code}` };
}

function collect(child: ChildProcess, { deadlineMs, enough }: RunOptions): Promise<RunResult> {
  return new Promise((resolve) => {
    const output = { stdout: "", stderr: "" };
    let bytes = 0;
    let timer: NodeJS.Timeout | undefined;
    const finish = (failure?: RunFailure): void => {
      clearTimeout(timer);
      resolve({ ...output, failure });
    };
    // After a pause of the agent, timers fire before waiting output is read, so that is given its turn first.
    const finishIn = (waitMs: number, failure?: RunFailure): void => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        timer = setTimeout(finish, 20, failure);
      }, waitMs);
    };
    finishIn(deadlineMs, { kind: "hung", detail: `timed out, with no answer within ${deadlineMs / 1000} s` });
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream]?.setEncoding("utf8").on("data", (text: string) => {
        bytes += Buffer.byteLength(text);
        if (bytes > MAX_OUTPUT_BYTES) return finish({ kind: "broken", detail: "printed more than the limit of 1 MiB" });
        output[stream] += text;
        if (enough?.(output.stdout)) finish();
      });
    }
    child.once("exit", (code, signal) => finishIn(LAST_OUTPUT_MS, failureOf(code, signal)));
    child.once("close", (code, signal) => finish(failureOf(code, signal)));
  });
}
