import { closeSync, openSync, readlinkSync, readSync } from "node:fs";
import { open } from "node:fs/promises";
import { codeOf } from "../../../common/errors.ts";

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const CLOSED = new Set(["EACCES", "EPERM"]);
const EXHAUSTED = new Set(["EMFILE", "ENFILE", "ENOMEM"]);

/**
 * Why a process's file could not be read. A shortage of our own, such as too many open files, is thrown and ends the
 * pass: a verdict from half the facts would be remembered, and could be unsafe.
 */
export function obstacleOf(error: unknown): "closed" | "gone" {
  const code = codeOf(error);
  if (code === undefined || EXHAUSTED.has(code)) throw error;
  return CLOSED.has(code) ? "closed" : "gone";
}

export function readLink(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch (error) {
    obstacleOf(error);
    return undefined;
  }
}

const small = Buffer.allocUnsafe(16 * 1024);

/**
 * The first 16 KiB of a file that the kernel fills in one read and without a lock, or `undefined` when it is gone or
 * closed to us. That saves the `fstat` and the second read of `readFileSync`.
 */
export function readSmallFile(path: string): string | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    return small.toString("utf8", 0, readSync(descriptor, small, 0, small.length, null));
  } catch (error) {
    obstacleOf(error);
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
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
