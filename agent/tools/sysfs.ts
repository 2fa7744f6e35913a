import { readFile } from "node:fs/promises";

/** A driver's attribute, or `undefined` when it has none. A sick device can block the read, so it is not synchronous. */
export function readAttribute(file: string): Promise<string | undefined> {
  return readFile(file, "utf8").then(
    (text) => text.trim(),
    () => undefined,
  );
}
