import { closeSync, openSync, readSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { codeOf, messageOf } from "./errors.ts";
import { formatBytes } from "./text/format.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EACCES: "permission denied",
  EISDIR: "it is a folder",
};

/**
 * Decodes as a browser does: by the byte-order mark, and as UTF-8 without one. In a Latin-1 file every ASCII character
 * stays what it is, and each other one, such as an accent or a no-break space, becomes U+FFFD. Lines end in `\n`.
 */
export function decodeText(bytes: Buffer): string {
  const text = legacyHookDecode(bytes, "utf-8");
  // A file that was converted to Windows' line endings twice has `\r\r\n`, which is still one ending.
  return text.replace(/\r+\n?/g, (run) => "\n".repeat(run.endsWith("\n") ? 1 : run.length));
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
