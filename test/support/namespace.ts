import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratch, start } from "./processes.ts";

const UNSHARE = [
  ...(process.getuid?.() === 0 ? [] : ["--map-root-user"]),
  "--net",
  "--pid",
  "--fork",
  "--mount-proc",
  "--kill-child",
];
// The shell stays as PID 1, so that orphans are reaped.
const WITH_LOOPBACK = ["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && "$@"; exit $?', "sh"];

/** For `describe.skipIf`. In CI a machine without namespaces is a failure. */
export function lacksNamespaces() {
  const { status, stderr } = spawnSync("unshare", [...UNSHARE, ...WITH_LOOPBACK, "true"]);
  if (status !== 0 && process.env.CI) throw new Error(`cannot create namespaces: ${stderr}`);
  return status !== 0;
}

/** Starts a command that sees only its own processes and its own loopback. They all end with it. */
export function startIsolated(command: string, args: string[]) {
  return start("unshare", [...UNSHARE, ...WITH_LOOPBACK, command, ...args], { cwd: ROOT });
}

/**
 * Calls the function `name` of `module` in network and PID namespaces of its own, where discovery can reach nothing
 * else. Arguments and result pass as JSON. The module cannot import vitest: return what the test will check.
 */
export async function inNamespace(module: URL, name: string, ...args: unknown[]): Promise<any> {
  const resultFile = join(scratch(), "result.json");
  const call = JSON.stringify({ module: module.href, name, args, resultFile });
  const entry = join(ROOT, "test/support/namespace-entry.ts");
  const { code, stdout, stderr } = await startIsolated(process.execPath, ["--import", "tsx", entry, call]).exited;
  if (code !== 0) throw new Error(`${name} failed in its namespace:\n${stdout}${stderr}`);
  return JSON.parse(readFileSync(resultFile, "utf8")).result;
}
