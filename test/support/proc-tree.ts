import { mkdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "./processes.ts";

export interface FixtureProcess {
  name?: string;
  parent?: number;
  startTime?: number;
  kernelThread?: boolean;
  /** A cgroup v2 path. */
  cgroup?: string;
  argv?: string[];
  env?: Record<string, string>;
  /** More files by relative path, such as `net/tcp`; `undefined` leaves a usual one out. */
  files?: Record<string, string | undefined>;
  /** Symbolic links by relative path, such as `{ "fd/3": "socket:[77]" }`. */
  links?: Record<string, string>;
}

/** A line of `/proc/PID/stat`, laid out as proc_pid_stat(5) says. */
export function statLine(
  pid: number,
  { name = "python3", parent = 1, startTime = 1000, kernelThread }: FixtureProcess,
) {
  const flags = kernelThread ? 0x208040 : 0x400100;
  return `${pid} (${name}) S ${parent} ${pid} ${pid} 0 -1 ${flags} 90 0 0 0 12 3 0 0 20 0 1 0 ${startTime} 8192000 500\n`;
}

export const containerId = (seed: number) => seed.toString(16).padStart(8, "c").repeat(8);
export const podUid = (seed: number) => `${seed.toString(16).padStart(8, "a")}-1111-4222-8333-444455556666`;

/** Where containerd with the systemd driver puts a pod's container. */
export function podCgroup(uid: string, container: string) {
  const slice = `kubepods-burstable-pod${uid.replaceAll("-", "_")}.slice`;
  return `/kubepods.slice/kubepods-burstable.slice/${slice}/cri-containerd-${container}.scope`;
}

/** A scratch folder for `--proc-root`. */
export function procTree(processes: Record<number, FixtureProcess> = {}) {
  const root = scratch();
  let generation = 0;
  const place = (path: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  const write = (path: string, text: string) => writeFileSync(place(path), text);
  const link = (path: string, target: string) => symlinkSync(target, place(path));
  const remove = (pid: number) => rmSync(join(root, String(pid)), { recursive: true, force: true });

  /** Replaces the process that had this PID. */
  const add = (pid: number, process: FixtureProcess = {}) => {
    const { name = "python3", parent = 1, cgroup = "/user.slice", argv = [name], env = {} } = process;
    const terminated = (parts: string[]) => parts.map((part) => `${part}\0`).join("");
    const files = {
      stat: statLine(pid, process),
      status: `Name:\t${name}\nPid:\t${pid}\nPPid:\t${parent}\n`,
      comm: `${name}\n`,
      cgroup: `0::${cgroup}\n`,
      cmdline: terminated(argv),
      environ: terminated(Object.entries(env).map(([key, value]) => `${key}=${value}`)),
      ...process.files,
    };
    remove(pid);
    for (const [file, text] of Object.entries(files)) if (text !== undefined) write(`${pid}/${file}`, text);
    for (const [file, target] of Object.entries(process.links ?? {})) link(`${pid}/${file}`, target);
    // The kernel gives each process new inodes; a disk may reuse them within one tick of its clock.
    generation++;
    utimesSync(join(root, String(pid), files.stat === undefined ? "" : "stat"), generation, generation);
  };

  for (const [pid, process] of Object.entries(processes)) add(Number(pid), process);
  return { root, add, remove, write, link };
}
