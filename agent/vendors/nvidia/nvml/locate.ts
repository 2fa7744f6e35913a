import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { findLibraries, LIBRARY_FOLDERS } from "../../../access/driver/library-search.ts";

export const LIBRARY_NAME = "libnvidia-ml.so.1";

/** Where platforms that keep the driver off the loader's path put it. */
const FOLDERS = [
  ...LIBRARY_FOLDERS,
  ...LIBRARY_FOLDERS.map((folder) => `/run/nvidia/driver${folder}`), // GPU Operator
  ...LIBRARY_FOLDERS.map((folder) => `${folder}/nvidia/current`), // Debian
  "/usr/local/nvidia/lib64", // GKE, in a pod
  "/home/kubernetes/bin/nvidia/lib64", // GKE, on the host
  "/usr/local/glibc/usr/lib", // Talos
  "/usr/local/glibc/lib",
  "/usr/local/lib",
  "/usr/lib/wsl/lib",
  "/run/opengl-driver/lib", // NixOS
];

/** The libraries to try, best first. One that the user chose is never replaced by another. */
export function locateNvml(chosen: string | undefined): string[] {
  if (chosen === undefined) return findLibraries([LIBRARY_NAME], FOLDERS);
  if (!existsSync(chosen)) return chosen.includes("/") ? [] : findLibraries([chosen], FOLDERS);
  return [resolve(statSync(chosen).isDirectory() ? join(chosen, LIBRARY_NAME) : chosen)].filter(existsSync);
}
