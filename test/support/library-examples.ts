import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./processes.ts";

/** Each program of docs/library.md, with the output that the page shows after it. */
export function libraryExamples() {
  const page = readFileSync(join(ROOT, "docs/library.md"), "utf8");
  return [...page.matchAll(/```js\n(.*?)```\n\n```text\n(.*?)```/gs)].map(([, code, output]) => ({ code, output }));
}
