// What makes a process look like a container's. Call these only inside `inNamespace`, whose end undoes them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, scratch, start } from "./processes.ts";

/** A network namespace behind a veth pair. `pid` holds it open, and `enter` is the command that enters it. */
export async function containerNetwork(subnet: number) {
  const holder = start("unshare", ["--net", "sleep", "600"]);
  const { pid } = holder;
  await eventually(() => assert.notEqual(readlinkSync(`/proc/${pid}/ns/net`), readlinkSync("/proc/self/ns/net")));
  const enter = ["nsenter", `--net=/proc/${pid}/ns/net`];
  const up = (name: string, host: number) => `address add 10.9.${subnet}.${host}/24 dev ${name}\nlink set ${name} up\n`;
  const outside = `link add name pod${subnet} type veth peer name eth0 netns ${pid}\n${up(`pod${subnet}`, 1)}`;
  execFileSync("ip", ["-batch", "-"], { input: outside });
  execFileSync(enter[0], [enter[1], "ip", "-batch", "-"], { input: `link set lo up\n${up("eth0", 2)}` });
  return { ...holder, enter, address: `10.9.${subnet}.2` };
}

/** Makes this namespace's `/proc` show the process in a cgroup. The machine's own cgroups stay as they are. */
export function showInCgroup(pid: number, cgroup: string) {
  const file = join(scratch(), "cgroup");
  writeFileSync(file, `0::${cgroup}\n`);
  execFileSync("mount", ["--no-mtab", "--no-canonicalize", "--bind", file, `/proc/${pid}/cgroup`]);
}
