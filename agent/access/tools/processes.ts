import type { DeviceProcess } from "../../model/device.ts";

/** A total that lacks one of its parts would be wrong. */
function add(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || b === undefined ? undefined : a + b;
}

/** One entry for each PID: a process can hold several contexts or groups of cores on one device. */
export function byProcess(parts: readonly DeviceProcess[]): DeviceProcess[] {
  const processes = new Map<number, DeviceProcess>();
  for (const part of parts) {
    const earlier = processes.get(part.pid);
    if (!earlier) {
      processes.set(part.pid, part);
      continue;
    }
    const utilization = add(earlier.utilization, part.utilization);
    processes.set(part.pid, {
      ...earlier,
      memoryBytes: add(earlier.memoryBytes, part.memoryBytes),
      utilization: utilization === undefined ? undefined : Math.min(1, utilization),
    });
  }
  return [...processes.values()];
}

/** The executable's name from a command line. Its arguments can hold secrets, and go no further than this. */
export function programOf(commandLine: unknown): string | undefined {
  if (typeof commandLine !== "string") return undefined;
  const [path = ""] = commandLine.trim().split(/[\s\0]/, 1);
  const name = path.slice(path.lastIndexOf("/") + 1);
  return !path.includes("=") && /^[\w.+:-]{1,64}$/.test(name) ? name : undefined;
}
