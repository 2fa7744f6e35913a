import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { inContainer } from "../../access/container.ts";

function readNames(): Map<number, string> {
  const names = new Map<number, string>();
  try {
    for (const [, name = "", uid] of readFileSync("/etc/passwd", "utf8").matchAll(/^([^:\n]+):[^:\n]*:(\d+):/gm)) {
      if (!names.has(Number(uid))) names.set(Number(uid), name);
    }
    // An account that comes from a directory service is not in the file, but our own can be asked for.
    const own = userInfo();
    names.set(own.uid, own.username);
  } catch {
    // A user without a name is shown by number.
  }
  return names;
}

/**
 * Names users, or gives their numbers. A container's list of users says nothing of the host's, so an agent that looks
 * at the host from a container names only root.
 */
export function userNamer(seesHost: () => boolean): (uid: number) => string {
  let names: Map<number, string> | undefined;
  return (uid) => {
    if (uid === 0) return "root";
    names ??= inContainer() && seesHost() ? new Map() : readNames();
    return names.get(uid) ?? String(uid);
  };
}
