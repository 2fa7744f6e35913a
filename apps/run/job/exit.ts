// Node reports a child that a real-time signal has ended as one that exited with 0, because it has no name for the
// signal. That would turn a killed job into a success, so we collect the command's status ourselves.
import type { ChildProcess } from "node:child_process";
import { constants } from "node:os";
import { loadWait, type WaitStatus } from "../../../native-bindings/wait.ts";
import type { Ending } from "./summary.ts";

export type Exit = Pick<Ending, "exitCode" | "signal">;

/** A listener for a signal does not keep Node running, and this timer does. */
const KEEP_ALIVE_MS = 1000;

function exitOf(status: WaitStatus): Exit {
  if ("code" in status) return { exitCode: status.code };
  const name = Object.entries(constants.signals).find(([, number]) => number === status.signalNumber)?.[0];
  return { exitCode: 128 + status.signalNumber, signal: name ?? `signal ${status.signalNumber}` };
}

/** Call this in the turn of the event loop in which the command started, before Node can collect it. */
export function onExit(command: ChildProcess, pid: number, listener: (exit: Exit) => void): void {
  let wait: ReturnType<typeof loadWait>;
  try {
    wait = loadWait();
    // Node has no public way to give up a child. Once its handle is closed, it no longer waits for it.
    (command as ChildProcess & { _handle: { close(): void } })._handle.close();
  } catch {
    // The command is running by now, so a broken native module must not cost it its status.
    command.on("exit", (code, signal) =>
      listener(exitOf(signal ? { signalNumber: constants.signals[signal] } : { code: code ?? 0 })),
    );
    return;
  }
  const look = (): void => {
    const status = wait(pid);
    if (!status) return;
    clearInterval(timer);
    clearImmediate(first);
    process.off("SIGCHLD", look);
    listener(exitOf(status));
  };
  const timer = setInterval(look, KEEP_ALIVE_MS);
  process.on("SIGCHLD", look);
  // The command may have ended before we listened.
  const first = setImmediate(look);
}
