import { closeSync, openSync, readSync, statSync } from "node:fs";
import { MAGIC } from "./format.ts";

/** Whether the path is a file that starts as a recording does, whatever its name. */
export function isRecording(path: string): boolean {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  const descriptor = openSync(path, "r");
  try {
    const start = Buffer.alloc(MAGIC.length);
    readSync(descriptor, start);
    return start.toString("latin1") === MAGIC;
  } finally {
    closeSync(descriptor);
  }
}
