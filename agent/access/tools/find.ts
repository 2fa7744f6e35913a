import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";

function isProgram(file: string): boolean {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** A path as it is, if anything is there. A bare name is looked for on `PATH`, and then in `folders`. */
export function findProgram(name: string, folders: readonly string[]): string | undefined {
  if (name.includes("/")) return existsSync(name) ? resolve(name) : undefined;
  // A relative entry of PATH would run whatever lies in the working directory.
  const places = [...(process.env.PATH ?? "").split(delimiter).filter(isAbsolute), ...folders];
  return places.map((folder) => join(folder, name)).find(isProgram);
}
