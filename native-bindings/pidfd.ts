import { createRequire } from "node:module";
import { getSystemErrorName } from "node:util";
import { loadLibrary } from "./ffi.ts";

/** System calls that were added since Linux 5.1 have the same number on x86-64 and arm64. */
const SYS_PIDFD_SEND_SIGNAL = 424;

let syscall: ((...args: number[]) => number) | undefined;

/**
 * Signals the process whose folder in `/proc` is open as `descriptor`, and returns the name of the error, if any. The
 * descriptor stays tied to that process, so the signal cannot reach a later one with its PID. Signal 0 only asks whether
 * a signal could be sent. See pidfd_send_signal(2).
 */
export function signalThroughDescriptor(descriptor: number, signal: number): string | undefined {
  syscall ??= loadLibrary(null).func("long syscall(long, long, long, long, long)");
  const koffi: typeof import("koffi") = createRequire(import.meta.url)("koffi");
  const result = syscall(SYS_PIDFD_SEND_SIGNAL, descriptor, signal, 0, 0);
  return result === 0 ? undefined : getSystemErrorName(-koffi.errno());
}
