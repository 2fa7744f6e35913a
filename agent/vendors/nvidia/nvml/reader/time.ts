/** Monotonic milliseconds. `performance` would load more of Node than this process needs. */
export function now(): number {
  return process.uptime() * 1000;
}

export function sleep(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
