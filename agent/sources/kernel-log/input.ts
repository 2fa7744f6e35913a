// The bytes of the kernel log, from its device or from a file that grows and is rotated.
import { closeSync, constants, fstatSync, openSync, readSync, statSync } from "node:fs";
import { codeOf } from "../../../common/errors.ts";

/**
 * A number of bytes, or what happened in place of a read:
 * - `end`: there is no more for now.
 * - `overrun`: the kernel overwrote records before they were read. Reading goes on with the oldest that is left.
 * - `rotated`: the file has been read to its end, and its name now belongs to another file or to none.
 * - `rewritten`: the file was cut or written anew.
 */
export type ReadResult = number | "end" | "overrun" | "rotated" | "rewritten";

export interface LogInput {
  read(buffer: Buffer): ReadResult;
  close(): void;
}

/** The kernel's device gives one record for each read, and never waits. */
export function deviceInput(readRecord: (buffer: Buffer) => number, close: () => void): LogInput {
  return {
    read(buffer) {
      try {
        const length = readRecord(buffer);
        // A container runtime may put /dev/null in the device's place, which must not pass for a quiet log.
        if (length === 0) throw new Error("it is a device, but not the kernel's log");
        return length;
      } catch (error) {
        if (codeOf(error) === "EAGAIN") return "end";
        if (codeOf(error) === "EPIPE") return "overrun";
        throw error;
      }
    },
    close,
  };
}

const COMPARED_BYTES = 256;

function fileInput(file: string, descriptor: number, inode: number): LogInput {
  const found = Buffer.alloc(COMPARED_BYTES);
  let lastBytes = Buffer.alloc(0);
  let offset = 0;

  /** The size does not tell, since a file that was cut may have grown past the offset since the last look. */
  function wasRewritten(): boolean {
    const length = readSync(descriptor, found, 0, lastBytes.length, offset - lastBytes.length);
    return !lastBytes.equals(found.subarray(0, length));
  }

  return {
    read(buffer) {
      if (wasRewritten()) return "rewritten";
      const length = readSync(descriptor, buffer, 0, buffer.length, offset);
      if (length === 0) return statSync(file, { throwIfNoEntry: false })?.ino === inode ? "end" : "rotated";
      offset += length;
      const newBytes = buffer.subarray(Math.max(0, length - COMPARED_BYTES), length);
      lastBytes = Buffer.concat([lastBytes, newBytes]).subarray(-COMPARED_BYTES);
      return length;
    },
    close: () => closeSync(descriptor),
  };
}

export function openLog(file: string): LogInput {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  const status = fstatSync(descriptor);
  if (status.isFile()) return fileInput(file, descriptor, status.ino);
  if (status.isCharacterDevice()) {
    return deviceInput(
      (buffer) => readSync(descriptor, buffer, 0, buffer.length, null),
      () => closeSync(descriptor),
    );
  }
  closeSync(descriptor);
  throw new Error("it is neither a plain file nor the kernel's device");
}
