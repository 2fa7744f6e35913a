import { type ChildProcess, spawn } from "node:child_process";

// Reads a process group's number from each line. When its input ends, so has the agent, however that came about.
const SCRIPT = 'while read -r line; do group=$line; done; [ -z "$group" ] || kill -s KILL -- "-$group"';

/**
 * Ends a running tool when the agent dies without the chance to. Node cannot ask the kernel for that, so an idle
 * `sh` of about 100 KB waits for it. Its script is fixed, and it is given nothing but numbers.
 */
export class Guard {
  #shell: ChildProcess | undefined;

  /** Starts the shell ahead of a tool, so that no tool runs unwatched for longer than one write takes. */
  prepare(): void {
    if (this.#shell) return;
    // A session of its own keeps it clear of signals that are sent to the agent's whole group.
    const shell = spawn("/bin/sh", ["-c", SCRIPT, "accelens-guard"], {
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
      env: {},
    });
    // Where there is no shell, tools still run, and still end with an orderly stop.
    shell.on("error", () => {});
    shell.stdin?.on("error", () => {});
    shell.once("exit", () => {
      if (this.#shell === shell) this.#shell = undefined;
    });
    this.#shell = shell;
  }

  /** `undefined` when nothing runs, so that a number that is used again is never signalled. */
  watch(group: number | undefined): void {
    this.#shell?.stdin?.write(`${group ?? ""}\n`);
  }

  async release(): Promise<void> {
    const shell = this.#shell;
    this.#shell = undefined;
    if (shell?.pid === undefined) return;
    shell.stdin?.end();
    await new Promise((resolve) => shell.once("exit", resolve));
  }
}
