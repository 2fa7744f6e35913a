import { readFileSync, readlinkSync } from "node:fs";
import { open } from "node:fs/promises";
import { codeOf } from "../core/log.ts";

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const CLOSED = new Set(["EACCES", "EPERM"]);
const GONE = new Set(["ENOENT", "ESRCH", "ENOTDIR", "EINVAL"]);

/**
 * Why a process's file could not be read. Any other error, such as too many open files, is thrown and ends the pass:
 * a verdict from half the facts would be remembered, and could be unsafe.
 */
export function obstacleOf(error: unknown): "closed" | "gone" {
  const code = codeOf(error) ?? "";
  if (CLOSED.has(code)) return "closed";
  if (GONE.has(code)) return "gone";
  throw error;
}

export function readLink(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch (error) {
    obstacleOf(error);
    return undefined;
  }
}

/** For a file that the kernel writes at once and without a lock. */
export function readSmallFile(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    obstacleOf(error);
    return undefined;
  }
}

let spare: Buffer | undefined;

/**
 * A file of `/proc`, up to 16 MiB or the piece for which `enough` holds. It is read off the event loop, because the
 * kernel can take milliseconds over a socket table, and blocks on the memory of a process that is stuck in a driver.
 */
export async function readText(path: string, enough?: (piece: string) => boolean): Promise<string | undefined> {
  const buffer = spare ?? Buffer.allocUnsafeSlow(64 * 1024);
  spare = undefined;
  try {
    const file = await open(path, "r");
    try {
      let text = "";
      for (;;) {
        const piece = buffer.toString("latin1", 0, (await file.read(buffer, 0, buffer.length, null)).bytesRead);
        text += piece;
        if (piece === "" || text.length >= MAX_FILE_BYTES || enough?.(piece)) return text;
      }
    } finally {
      await file.close();
    }
  } catch (error) {
    obstacleOf(error);
    return undefined;
  } finally {
    spare = buffer;
  }
}
