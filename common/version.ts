import { existsSync, readFileSync } from "node:fs";

/** The nearest `package.json` above this file, in the source tree and in `dist/` alike. */
function manifest(folder: URL): URL {
  const file = new URL("package.json", folder);
  return existsSync(file) || folder.pathname === "/" ? file : manifest(new URL("..", folder));
}

export const VERSION: string = JSON.parse(readFileSync(manifest(new URL(".", import.meta.url)), "utf8")).version;
