import { closeSync, openSync, readSync } from "node:fs";

const buffer = Buffer.allocUnsafe(16 * 1024);

/**
 * The first 16 KiB of a small file of one process, or `undefined` when it is gone or closed to us.
 * The kernel fills such a file in one read, which saves the `fstat` and the second read of `readFileSync`.
 */
export function readProcessFile(root: string, pid: number | "self", file: string): string | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`${root}/${pid}/${file}`, "r");
    return buffer.toString("utf8", 0, readSync(descriptor, buffer, 0, buffer.length, null));
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
