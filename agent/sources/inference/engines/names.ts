import { createHash } from "node:crypto";

export const MAX_NAME_BYTES = 256;
const DIGEST_LENGTH = 12;

/** A long name is cut, and then ends in a digest of the whole, so that names which differ only near their end stay apart. */
export function boundedName(name: string): string {
  const bytes = Buffer.from(name);
  if (bytes.length <= MAX_NAME_BYTES) return name;
  const digest = createHash("sha256").update(bytes).digest("hex").slice(0, DIGEST_LENGTH);
  // With `stream`, a character that the cut divides is left out.
  const start = new TextDecoder().decode(bytes.subarray(0, MAX_NAME_BYTES - DIGEST_LENGTH - 1), { stream: true });
  return `${start}~${digest}`;
}
