import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { ROOT } from "./processes.ts";

/** Where `.ci/install-tools` puts what it installs. */
export const TOOLS =
  process.env.ACCELENS_TOOLS ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "accelens/tools");

const FOLDERS = ["prometheus/usr/bin", "node-exporter/usr/bin", "python/bin", "kubernetes/bin"]
  .map((folder) => join(TOOLS, folder))
  .concat((process.env.PATH ?? "").split(delimiter));

/** A program by name, or a file by its path under `TOOLS`. */
export function findTool(name: string) {
  return (name.includes("/") ? [TOOLS] : FOLDERS).map((folder) => join(folder, name)).find(existsSync);
}

export function tool(name: string) {
  const found = findTool(name);
  if (!found) throw new Error(`${name} is missing: run .ci/install-tools`);
  return found;
}

/** For `describe.skipIf`. In CI a missing tool is a failure. */
export function lacks(...names: string[]) {
  return !names.every(process.env.CI ? tool : findTool);
}

/** Output of real tools, which belongs to other people and so lives beside the checkout. */
export const SAMPLES = join(ROOT, "../shared/samples");
export const lacksSamples = !existsSync(SAMPLES);
