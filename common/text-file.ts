import { closeSync, openSync, readSync } from "node:fs";
import { codeOf, messageOf } from "./errors.ts";
import { formatBytes } from "./text/format.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EACCES: "permission denied",
  EISDIR: "it is a folder",
};

/** Text as editors and spreadsheets save it: UTF-8, UTF-16 or Latin-1, with any line ending. Lines end in `\n`. */
export function decodeText(bytes: Buffer): string {
  return decode(bytes)
    .replace(/^\ufeff+/, "")
    .replace(/\r+\n?/g, (run) => "\n".repeat(run.endsWith("\n") ? 1 : run.length));
}

function decode(bytes: Buffer): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return bytes.toString("utf16le");
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) {
    return Buffer.from(bytes.subarray(0, bytes.length & ~1))
      .swap16()
      .toString("utf16le");
  }
  const text = bytes.toString("utf8");
  return Buffer.byteLength(text) === bytes.length ? text : bytes.toString("latin1");
}

/** Reads a file that a user saved. Throws a one-line error that names the file and the cause. */
export function readTextFile(file: string, maxBytes = 1024 * 1024): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    const chunks: Buffer[] = [];
    for (let size = 0; size <= maxBytes; ) {
      const chunk = Buffer.allocUnsafe(65_536);
      const length = readSync(descriptor, chunk);
      if (length === 0) return decodeText(Buffer.concat(chunks));
      chunks.push(chunk.subarray(0, length));
      size += length;
    }
    throw new Error(`it is larger than ${formatBytes(maxBytes)}`);
  } catch (error) {
    throw new Error(`cannot read ${file}: ${CAUSES[codeOf(error) ?? ""] ?? messageOf(error)}`, { cause: error });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
