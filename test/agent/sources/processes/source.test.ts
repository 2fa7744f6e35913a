import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { deviceFilePattern } from "../../../../agent/access/procfs/device-files.ts";
import { type View, viewOf } from "../../../../agent/access/procfs/namespace.ts";
import { noFacts, type Source, type SourceResult } from "../../../../agent/model/source.ts";
import { processes } from "../../../../agent/sources/processes/index.ts";
import { processesSource } from "../../../../agent/sources/processes/source.ts";
import { processTable } from "../../../../agent/sources/processes/table.ts";
import { VENDORS } from "../../../../agent/vendors/index.ts";
import { aContext, aDevice, fakeClock } from "../../../support/builders.ts";
import { anEndpoint } from "../../../support/fake-node.ts";
import { containerId, podCgroup, podUid, procTree } from "../../../support/proc-tree.ts";

function sample(source: Source, at: number, pids: number[], listener?: number) {
  const devices = [{ at, device: aDevice({ processes: pids.map((pid) => ({ pid })) }) }];
  const endpoints = listener ? [anEndpoint(at / 1000, { pid: listener }, {})] : [];
  return source.sample({ ...noFacts(), devices, endpoints }) as SourceResult;
}
const names = (result: SourceResult) => result.facts!.processes!.map(({ name }) => name);

function watching(tree: { root: string }, view: View = "host") {
  const clock = fakeClock();
  const source = processesSource(tree.root, deviceFilePattern(VENDORS), clock, () => view);
  /** One round, a second later, with a device reading that is `ageMs` old. */
  return (pids: number[], { ageMs = 0, listener = 0 } = {}) => {
    clock.advance(1000);
    return sample(source, clock.now() - ageMs, pids, listener);
  };
}

it("identifies device processes and listeners under --proc-root", async () => {
  const { root } = procTree({
    1: { name: "systemd", parent: 0 },
    5: { name: "mpirun" },
    10: { name: "vllm", parent: 5, startTime: 70 },
    12: { name: "VLLM::Worker", parent: 10, startTime: 80, cgroup: podCgroup(podUid(1), containerId(1)) },
    99: { name: "bystander" },
  });
  const [source] = await processes.create(aContext({ "proc-root": root }));
  const inPod = { podUid: podUid(1), containerId: containerId(1) };
  expect(await sample(source, 1, [12], 10)).toMatchObject({
    state: "ok",
    detail: `2 PIDs identified in ${root}`,
    facts: {
      processes: [
        { pid: 12, name: "VLLM::Worker", startTime: 80, ancestors: [10, 5, 1], ...inPod },
        { pid: 10, name: "vllm", startTime: 70, ancestors: [5, 1], launcher: 5 },
      ],
    },
  });
});

it("says so when --proc-root does not exist", async () => {
  const [source] = await processes.create(aContext({ "proc-root": `${procTree().root}/none` }));
  expect(await sample(source, 1, [])).toMatchObject({ state: "absent", fix: expect.stringContaining("--proc-root") });
});

it("makes do with a copy that has no stat files, and with a loop of parents", () => {
  const tree = procTree({
    7: { name: "a", parent: 8, files: { stat: undefined, comm: undefined } },
    8: { name: "b", parent: 7, files: { stat: undefined, cgroup: undefined } },
  });
  expect(names(watching(tree)([7, 8]))).toEqual(["a", "b"]);
});

it("names neither a missing PID nor a kernel thread, and notes it", () => {
  const result = watching(procTree({ 7: { name: "kworker/0:1", kernelThread: true } }))([7, 8]);
  expect(result).toMatchObject({ state: "ok", facts: { processes: [] }, notes: [{ fix: expect.any(String) }] });
});

describe("a reused PID", () => {
  it("gets neither name while the driver's list is older than the change, and then the new one", () => {
    const tree = procTree({ 7: { name: "trainer", startTime: 100 } });
    const round = watching(tree);
    expect(names(round([7]))).toEqual(["trainer"]);
    tree.add(7, { name: "cron", startTime: 900 });
    expect(names(round([7], { ageMs: 1000 }))).toEqual([]);
    expect(names(round([7], { ageMs: 2000 }))).toEqual([]);
    expect(names(round([7]))).toEqual(["cron"]);
  });

  it("is noticed after a round in which it was free", () => {
    const tree = procTree({ 7: { name: "trainer", startTime: 100 } });
    const round = watching(tree);
    round([7]);
    tree.remove(7);
    expect(names(round([7], { ageMs: 1000 }))).toEqual(["trainer"]);
    tree.add(7, { name: "cron", startTime: 900 });
    expect(names(round([7], { ageMs: 2000 }))).toEqual([]);
  });
});

describe("the table", () => {
  it("reads a living process again only now and then, and every one gets its turn", () => {
    const pids = Array.from({ length: 250 }, (_, index) => 100 + index);
    const files = { status: undefined, comm: undefined, cmdline: undefined, environ: undefined };
    const tree = procTree(Object.fromEntries(pids.map((pid) => [pid, { files }])));
    const lookUp = processTable(tree.root);
    lookUp(pids, 0);
    for (const pid of pids) writeFileSync(`${tree.root}/${pid}/cgroup`, "0::/slurm/uid_0/job_8\n");
    const moved = (now: number) => [...lookUp(pids, now).values()].filter((entry) => entry.identity!.slurmJob).length;
    expect([1000, 30_000, 31_000, 32_000].map(moved)).toEqual([0, 100, 200, 250]);
    expect(lookUp([], 33_000).size).toBe(0);
  });

  it("keeps one reading of a real process until it ends", async () => {
    const child = spawn("sleep", ["60"]);
    await once(child, "spawn");
    const lookUp = processTable("/proc");
    const entry = (now: number) => lookUp([child.pid!], now).get(child.pid!)!;
    expect(entry(0).identity).toMatchObject({ name: "sleep", ancestors: expect.arrayContaining([process.pid]) });
    child.kill();
    await once(child, "exit");
    expect(entry(1000).inode).toBeUndefined();
  });
});

describe("outside the host's PID namespace", () => {
  const onGpu = { links: { "fd/5": "/dev/nvidia0" } };
  const tree = procTree({
    1: { name: "init", parent: 0 },
    3: { name: "agent" },
    4: { name: "driver-child", parent: 3, ...onGpu },
    7: { name: "trainer", ...onGpu },
    8: { name: "shell", links: { "fd/0": "/dev/pts/0" } },
    9: { name: "trainer-thread", files: { status: "Tgid:\t7\n" }, ...onGpu },
    10: { name: "vllm" },
    12: { name: "worker", parent: 10 },
  });
  tree.link("self", "3");

  it("only a process with a device file open is named", () => {
    const result = watching(tree, "strict")([4, 7, 8, 9, 12, 4242], { listener: 10 });
    expect(names(result)).toEqual(["trainer", "vllm"]);
    expect(result).toMatchObject({ state: "degraded", fix: expect.stringContaining("hostPID") });
  });

  it.each([
    ["all PIDs are here", [8, 12], ["shell", "worker"], "ok"],
    ["most are", [8, 12, 4242], ["shell", "worker"], "degraded"],
    ["half are not", [8, 4242], [], "degraded"],
    ["they are PID 1 and the agent", [1, 3], [], "degraded"],
  ])("without device files, when %s", (_case, pids, expected, state) => {
    const result = watching(tree, "unproven")(pids);
    expect([names(result), result.state]).toEqual([expected, state]);
  });

  it("without device files, an engine's worker is believed", () => {
    const result = watching(tree, "unproven")([8, 12, 4242, 4243], { listener: 10 });
    expect(names(result)).toEqual(["worker", "vllm"]);
  });

  it.each([
    ["pid:[4026531836]", "host"],
    ["pid:[4026532999]", "strict"],
  ])("a copy of /proc whose first process is in %s is %s", (namespace, view) => {
    expect(viewOf(procTree({ 1: { links: { "ns/pid": namespace } } }).root, deviceFilePattern(VENDORS))).toBe(view);
  });
});
