// sysfs shows every device of the host, also to a container or a job that may use only some of them.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readSmallFile } from "../../access/procfs/files.ts";
import type { VendorTraits } from "../../model/vendor-traits.ts";

export interface Roots {
  sys: string;
  proc: string;
  /** Holds the agent's own `/dev`, and the marks that container runtimes leave. */
  root: string;
}

const CONTAINER_MARKS = [".dockerenv", "run/.containerenv", ".singularity.d"];
const CONTAINER_GROUP = /kubepods|docker|libpod|containerd|lxc/;

function isContainer({ proc, root }: Roots, environment: NodeJS.ProcessEnv): boolean {
  if (environment.KUBERNETES_SERVICE_HOST || environment.container) return true;
  if (CONTAINER_MARKS.some((mark) => existsSync(join(root, mark)))) return true;
  return CONTAINER_GROUP.test(readSmallFile(join(proc, "self/cgroup")) ?? "");
}

/** How many devices the files in `/dev` stand for. Some drivers make a folder, with several files for each device. */
function countDeviceFiles({ root }: Roots, { deviceFiles }: VendorTraits): number {
  const folder = join(root, "dev");
  const pattern = new RegExp(`^(?:${deviceFiles.source})`);
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const names = entries
    .filter(({ name }) => pattern.test(name))
    .flatMap((entry) => (entry.isDirectory() ? readdirSync(join(folder, entry.name)) : entry.name));
  return new Set(names.flatMap((name) => /\d+/.exec(name)?.[0] ?? [])).size;
}

/** Whether something shows that this process was given fewer of a vendor's devices than the `onBus` that there are. */
export function isPartlyGiven(
  vendor: VendorTraits,
  onBus: number,
  roots: Roots,
  environment: NodeJS.ProcessEnv,
): boolean {
  // Slurm hides a job's other devices through its control group, and leaves their files in place.
  if (environment.SLURM_JOB_ID) return true;
  const choice = environment[vendor.visibleDevicesVariable ?? ""];
  if (choice === "all") return false;
  // A runtime that has added the devices itself overwrites the variable with `void`, which tells nothing.
  if (choice && choice !== "void") return true;
  const files = countDeviceFiles(roots, vendor);
  return files > 0 && files < onBus && isContainer(roots, environment);
}
