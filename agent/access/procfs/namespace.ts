import { existsSync, readdirSync, statfsSync } from "node:fs";
import { readLink, readSmallFile } from "./files.ts";

/**
 * How far a driver's PID can be trusted to mean the same process under the proc root.
 * - `host`: fully.
 * - `strict`: only for a process that has an accelerator's device file open.
 * - `unproven`: there are no device files to look for, so weaker evidence has to do.
 */
export type View = "host" | "strict" | "unproven";

// The kernel gives the first PID namespace a fixed inode number, PROC_PID_INIT_INO.
const HOST_NAMESPACE = "pid:[4026531836]";
const PROC_SUPER_MAGIC = 0x9fa0;

function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const namesIn = (folder: string): string[] => orNothing(() => readdirSync(folder)) ?? [];

/** As opposed to a mount of the kernel's own. */
export function isCopy(root: string): boolean {
  return orNothing(() => statfsSync(root).type) !== PROC_SUPER_MAGIC;
}

/** `undefined` when there is no such folder. */
export function viewOf(root: string, deviceFile: RegExp): View | undefined {
  if (!existsSync(root)) return undefined;
  const first = readLink(`${root}/1/ns/pid`);
  if (isCopy(root)) {
    // A copy of /proc is taken for the host's unless it says otherwise.
    return (first ?? readLink(`${root}/self/ns/pid`) ?? HOST_NAMESPACE) === HOST_NAMESPACE ? "host" : "strict";
  }
  // `self` resolves only in the /proc of our own PID namespace, or of one around it.
  const self = readLink(`${root}/self`);
  if (self === undefined) return "strict";
  if (readLink(`${root}/self/ns/pid`) === HOST_NAMESPACE) return "host";
  return namesIn("/dev").some((name) => deviceFile.test(`/dev/${name}`)) ? "strict" : "unproven";
}

export function holdsDevice(root: string, pid: number, deviceFile: RegExp): boolean {
  // A thread's id resolves under /proc too, with its process's files, but drivers report only processes.
  const leader = /^Tgid:\s+(\d+)/m.exec(readSmallFile(`${root}/${pid}/status`) ?? "")?.[1];
  if (leader !== undefined && Number(leader) !== pid) return false;
  const folder = `${root}/${pid}/fd`;
  return namesIn(folder).some((descriptor) => deviceFile.test(readLink(`${folder}/${descriptor}`) ?? ""));
}

/** The agent's own PID as the proc root numbers it. */
export function ownPid(root: string): number | undefined {
  return Number(readLink(`${root}/self`)) || undefined;
}
