import { loadLibrary } from "./ffi.ts";

const PR_SET_PDEATHSIG = 1;
const RLIMIT_CORE = 4;
const SIG_IGN = 1;
const SIGINT = 2;
const SIGKILL = 9;
const SIGTERM = 15;

/** Settings of the calling Linux process that Node has no API for. */
export interface ProcessControl {
  /** Has the kernel kill this process when its parent ends, whatever it is doing then. */
  dieWithParent(): void;
  ignoreTermination(): void;
  disableCoreDumps(): void;
}

export function processControl(): ProcessControl {
  const libc = loadLibrary(null);
  const prctl = libc.func("int prctl(int, unsigned long, unsigned long, unsigned long, unsigned long)");
  const signal = libc.func("intptr_t signal(int, intptr_t)");
  const setrlimit = libc.func("int setrlimit(int, void *)");
  return {
    dieWithParent: () => prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0),
    ignoreTermination() {
      signal(SIGINT, SIG_IGN);
      signal(SIGTERM, SIG_IGN);
    },
    disableCoreDumps: () => setrlimit(RLIMIT_CORE, Buffer.alloc(16)),
  };
}

let mallocTrim: ((keepBytes: number) => number) | undefined;

/** Has glibc give its free pages back to the kernel. Throws with another C library. */
export function trimAllocator(): void {
  mallocTrim ??= loadLibrary(null).func("int malloc_trim(size_t)");
  mallocTrim(0);
}
