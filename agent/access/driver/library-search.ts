import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const LOADER_CACHE = "/etc/ld.so.cache";
const MULTIARCH = process.arch === "arm64" ? "aarch64-linux-gnu" : "x86_64-linux-gnu";

/** Where distributions keep libraries, below a root. */
export const LIBRARY_FOLDERS: readonly string[] = [
  "/usr/lib64",
  `/usr/lib/${MULTIARCH}`,
  "/usr/lib",
  "/lib64",
  `/lib/${MULTIARCH}`,
];

const cacheLookups = new Map<string, { modified: number; listed: boolean }>();

function inLoaderCache(name: string): boolean {
  try {
    const modified = statSync(LOADER_CACHE).mtimeMs;
    let lookup = cacheLookups.get(name);
    if (lookup?.modified !== modified) {
      lookup = { modified, listed: readFileSync(LOADER_CACHE).includes(`/${name}\0`) };
      cacheLookups.set(name, lookup);
    }
    return lookup.listed;
  } catch {
    return false;
  }
}

/**
 * What is worth handing to the loader, best first: the bare name where the loader would find it, then each copy in
 * `folders`. It loads nothing, so a machine without the library never starts a driver process.
 */
export function findLibraries(names: readonly string[], folders: readonly string[]): string[] {
  const loaderPath = (process.env.LD_LIBRARY_PATH ?? "").split(":").filter((folder) => folder !== "");
  return names.flatMap((name) => {
    const copies = (within: readonly string[]): string[] =>
      within.map((folder) => join(folder, name)).filter(existsSync);
    const loaderFinds = copies(loaderPath).length > 0 || inLoaderCache(name);
    return [...(loaderFinds ? [name] : []), ...copies(folders)];
  });
}
