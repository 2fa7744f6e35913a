// The command shares our process group, so that it keeps the terminal. A signal for the group, such as Ctrl-C, reaches
// it without us, and one for us alone must be passed on. Node does not say which of the two has come, so a third
// process of the group is the witness: it dies of the first kind, and lives through the second.
import { type ChildProcess, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { within } from "../../../common/deadline.ts";
import { readProcessUse } from "./process-use.ts";

const PASSED_ON: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"];
/** systemd and Slurm signal the processes of a job one after the other. */
const SETTLE_MS = 50;
const ANSWER_LIMIT_MS = 1000;

class Witness {
  #process: ChildProcess | undefined;
  #onAnswer: (() => void)[] = [];
  readonly #deaths = new Map<NodeJS.Signals, number>();

  start(): void {
    // `cat` echoes what we ask, and ends when we do. Without the limit, SIGQUIT would leave a core file.
    const witness = spawn("/bin/sh", ["-c", "ulimit -c 0; exec cat"], {
      stdio: ["pipe", "pipe", "ignore"],
      env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    });
    this.#process = witness;
    witness.on("error", () => this.#lose());
    witness.stdin?.on("error", () => {});
    witness.stdout?.on("data", () => this.#answer());
    witness.on("exit", (_code, signal) => {
      this.#lose();
      if (!signal || !PASSED_ON.includes(signal)) return;
      this.#deaths.set(signal, performance.now());
      this.start();
    });
  }

  /** Whether the signal that we have just received went to the whole group. */
  async confirms(signal: NodeJS.Signals): Promise<boolean> {
    const receivedAt = performance.now();
    await sleep(SETTLE_MS);
    if (this.#process) {
      const answered = new Promise<void>((resolve) => this.#onAnswer.push(resolve));
      this.#process.stdin?.write("\n");
      await within(answered, ANSWER_LIMIT_MS);
    }
    return (this.#deaths.get(signal) ?? Number.NEGATIVE_INFINITY) >= receivedAt - SETTLE_MS;
  }

  #lose(): void {
    this.#process = undefined;
    this.#answer();
  }

  #answer(): void {
    for (const resolve of this.#onAnswer.splice(0)) resolve();
  }
}

function passOn(signal: NodeJS.Signals, pid: number, wentToGroup: boolean): void {
  const command = readProcessUse(pid);
  // Once the command has been collected, its PID may be another process's.
  if (command?.parent !== process.pid) return;
  if (wentToGroup && command.group === readProcessUse(process.pid)?.group) return;
  try {
    process.kill(pid, signal);
  } catch {
    // A command that has become another user's, as under sudo, may refuse our signals.
  }
}

/** Starts the command, and from then on keeps us alive through signals and sees to it that each reaches it once. */
export function withSignalsPassedOn(startCommand: () => ChildProcess): ChildProcess {
  const witness = new Witness();
  // The handlers come first, so that no signal can end us and leave the command behind. They run only after we return.
  for (const signal of PASSED_ON) {
    process.on(signal, async () => {
      const wentToGroup = await witness.confirms(signal);
      if (command.pid !== undefined) passOn(signal, command.pid, wentToGroup);
    });
  }
  const command = startCommand();
  witness.start();
  return command;
}

/**
 * Ends us by the signal that ended the command, where that leaves no core file. A shell stops a loop at Ctrl-C only if
 * its child has died of it, and takes an exit status of 130 to mean that the child has dealt with it.
 */
export function dieOf(signal: string): void {
  if (signal !== "SIGINT" && signal !== "SIGTERM" && signal !== "SIGHUP") return;
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
}
