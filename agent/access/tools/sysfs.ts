import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";

let tap: ((file: string, text: string) => void) | undefined;

/** `listener` hears of every attribute that is read from now on. A capture records that way. */
export function tapAttributes(listener: typeof tap): void {
  tap = listener;
}

/** A driver's attribute, or `undefined` when it has none. A sick device can block the read, so it is not synchronous. */
export async function readAttribute(file: string): Promise<string | undefined> {
  // Looking a name up does not reach the device, and costs far less than a read that fails.
  const text = existsSync(file) ? await readFile(file, "utf8").catch(() => undefined) : undefined;
  if (text !== undefined) tap?.(file, text);
  return text?.trim();
}
