import { loadLibrary } from "./ffi.ts";

const WNOHANG = 1;

export type WaitStatus = { code: number } | { signalNumber: number };

/**
 * Returns a function that collects a child of ours if it has ended, and gives `undefined` while it runs. It never
 * blocks. See wait(2) for the layout of the status.
 */
export function loadWait(): (pid: number) => WaitStatus | undefined {
  const waitpid = loadLibrary(null).func("int waitpid(int pid, _Out_ int *status, int options)");
  return (pid) => {
    const out: [number] = [0];
    if (waitpid(pid, out, WNOHANG) !== pid) return undefined;
    const signalNumber = out[0] & 0x7f;
    return signalNumber === 0 ? { code: (out[0] >> 8) & 0xff } : { signalNumber };
  };
}
