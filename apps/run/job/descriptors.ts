import type { StdioOptions } from "node:child_process";
import { constants, lstatSync } from "node:fs";
import { readLink } from "../../../agent/access/procfs/files.ts";

/** Node closes the low descriptors for the programs that it starts. Higher ones, such as a shell's 63, pass anyway. */
const DESCRIPTORS = 32;

interface OpenFile {
  target: string;
  isWritable: boolean;
}

/** The permissions of a descriptor's link say how it was opened. See proc_pid_fd(5). */
function openFileOf(descriptor: number): OpenFile | undefined {
  const link = `/proc/self/fd/${descriptor}`;
  const target = readLink(link);
  const mode = lstatSync(link, { throwIfNoEntry: false })?.mode;
  if (target === undefined || mode === undefined) return undefined;
  return { target, isWritable: (mode & constants.S_IWUSR) !== 0 };
}

/** Node keeps `/dev/null` open for reading, and holds both ends of each pipe that it has made for itself. */
function isNodesOwn({ target, isWritable }: OpenFile, all: readonly (OpenFile | undefined)[]): boolean {
  if (target === "/dev/null") return !isWritable;
  if (target.startsWith("pipe:"))
    return all.some((other) => other?.target === target && other.isWritable !== isWritable);
  return target.startsWith("anon_inode:");
}

/** Standard input, output and error, and what else we were given, as by `3>log`. */
export function inheritedDescriptors(): StdioOptions {
  const files = Array.from({ length: DESCRIPTORS }, (_, descriptor) => openFileOf(descriptor));
  return files.map((file, descriptor) => {
    if (descriptor <= 2) return "inherit";
    return file && !isNodesOwn(file, files.slice(3)) ? descriptor : "ignore";
  });
}
