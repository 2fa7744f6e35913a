import { closeSync, fstatSync, openSync } from "node:fs";
import { UsageError } from "../../../common/settings/setting.ts";

/** Opens a file to record into, and returns its descriptor. A file with content is replaced only on request. */
export function createFile(file: string, overwrite: boolean): number {
  const descriptor = openSync(file, overwrite ? "w" : "a");
  if (fstatSync(descriptor).size === 0) return descriptor;
  closeSync(descriptor);
  throw new UsageError(`${file} exists; pass --overwrite to replace it`);
}
