import type { StdioOptions } from "node:child_process";
import { readLink } from "../../../agent/access/procfs/files.ts";

/** Node closes the low descriptors for the programs that it starts. Higher ones, such as a shell's 63, pass anyway. */
const DESCRIPTORS = 32;

/** Standard input, output and error, and what else we were given, as by `3>log`. */
export function inheritedDescriptors(): StdioOptions {
  const targets = Array.from({ length: DESCRIPTORS }, (_, descriptor) => readLink(`/proc/self/fd/${descriptor}`));
  return targets.map((target, descriptor) => {
    if (descriptor <= 2) return "inherit";
    if (target === undefined || target.startsWith("anon_inode:") || target === "/dev/null") return "ignore";
    // Node holds both ends of each pipe that it has made for itself.
    const isNodesPipe = target.startsWith("pipe:") && targets.slice(3).filter((other) => other === target).length > 1;
    return isNodesPipe ? "ignore" : descriptor;
  });
}
