// The processes that the hardware check starts. Nothing waits for one of them without a limit.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { within } from "../../../common/deadline.ts";

const MAIN = fileURLToPath(new URL("../../../cli/main.js", import.meta.url));
/** The check contacts no port and reads no log, whatever runs on the machine. */
const READ_ONLY_DEVICES = ["--no-discover", "--no-kernel-log"];
/** A driver should be left cleanly, and the agent takes up to 2 s for that. */
const CLEAN_EXIT_MS = 2500;

export class Child {
  readonly process: ChildProcessWithoutNullStreams;
  /** Resolves when it has ended, or could not be started. */
  readonly ended: Promise<true>;
  stdout = "";
  stderr = "";

  constructor(program: string, args: readonly string[]) {
    this.process = spawn(program, args);
    this.process.stdout.setEncoding("utf8").on("data", (text: string) => {
      this.stdout += text;
    });
    this.process.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr += text;
    });
    // A write to a process that has gone shows as its missing answer.
    this.process.stdin.on("error", () => {});
    this.ended = new Promise((resolve) => {
      this.process.once("close", () => resolve(true));
      this.process.once("error", (error) => {
        this.stderr += error.message;
        resolve(true);
      });
    });
  }

  /** Its last words, or else how it ended. */
  get failure(): string {
    const { signalCode, exitCode } = this.process;
    return this.stderr.trim().split("\n").at(-1) || `it ended with ${signalCode ?? `status ${exitCode}`}`;
  }

  /** Resolves to its output once it has ended by itself. */
  async output(limitMs: number): Promise<string> {
    if (await within(this.ended, limitMs)) return this.stdout;
    await this.stop();
    throw new Error(`it did not end within ${Math.round(limitMs / 1000)} s`);
  }

  async stop(): Promise<void> {
    this.process.kill("SIGTERM");
    await within(this.ended, CLEAN_EXIT_MS);
    this.process.kill("SIGKILL");
  }
}

export function startAccelens(args: readonly string[]): Child {
  return new Child(process.execPath, [MAIN, ...args, ...READ_ONLY_DEVICES]);
}
