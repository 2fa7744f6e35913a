import { fieldsOf, listOf, textOf } from "../../../common/json-values.ts";
import type { Filesystem, Host } from "../../model/host.ts";

export const MAX_FILESYSTEMS = 32;

/** Kernel interfaces, packages, and what container runtimes mount for each container or into ours. */
const NOT_STORAGE =
  /^\/(?:proc|sys|dev|run(?!\/media\/)|snap|etc|usr\/(?:s?bin|lib\w*)|var\/lib\/(?:kubelet|docker|containerd|containers))\//;

function filesystemOf(entry: unknown): Filesystem[] {
  const { mount, type, used, size } = fieldsOf(entry);
  if (typeof mount !== "string" || NOT_STORAGE.test(mount) || (type === "overlay" && mount !== "/")) return [];
  if (typeof used !== "number" || typeof size !== "number" || !Number.isFinite(size)) return [];
  return size > 0 && used >= 0 && used <= size ? [{ mount, usedBytes: used, totalBytes: size }] : [];
}

function joined(...parts: unknown[]): string | undefined {
  return textOf(parts.map(textOf).join(" "));
}

/** Reads systeminformation's answers, one on each line. Filesystems come largest first. */
export function parseInventory(output: string): Pick<Host, "os" | "cpuModel" | "filesystems"> {
  const answers: Record<string, unknown> = {};
  for (const line of output.split("\n")) {
    try {
      Object.assign(answers, fieldsOf(JSON.parse(line)));
    } catch {
      // The line was cut short, or is the empty one at the end.
    }
  }
  const os = fieldsOf(answers.osInfo);
  const cpu = fieldsOf(answers.cpu);
  const byMount = new Map(
    listOf(answers.fsSize)
      .flatMap(filesystemOf)
      .map((one) => [one.mount, one]),
  );
  return {
    os: joined(os.distro, os.release),
    cpuModel: joined(cpu.manufacturer, cpu.brand),
    filesystems: answers.fsSize ? [...byMount.values()].sort((a, b) => b.totalBytes - a.totalBytes) : undefined,
  };
}
