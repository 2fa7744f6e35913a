import { describe, expect, it } from "vitest";
import type { Snapshot } from "../../../../agent/model/snapshot.ts";
import { MAX_WORKLOADS } from "../../../../agent/pipeline/join/workloads.ts";
import { anAllocation, aPod, aProcess, fakeNode, inPod, type Scene } from "../../../support/fake-node.ts";
import { containerId, podUid } from "../../../support/proc-tree.ts";

const gpu = (...pids: number[]) => ({ utilization: 0.5, powerWatts: 200, processes: pids.map((pid) => ({ pid })) });
const labels = ({ workloads }: Snapshot) => workloads.map(({ id, shares, ...rest }) => rest);
const labelsIn = (scene: Scene) => labels(fakeNode().run(1, scene));
const pod = (seed: number, container?: string) => {
  return { kind: "pod", name: `pod-${seed}`, namespace: "team", pod: `pod-${seed}`, container };
};
const unnamed = (seed: number) => {
  const short = containerId(seed).slice(0, 12);
  return { kind: "container", name: short, container: short };
};

describe("names", () => {
  it("are a pod's container, another container, a Slurm job, or else a process name", () => {
    const processes = [
      aProcess(10, inPod(1)),
      aProcess(11, { containerId: containerId(2) }),
      aProcess(12, { slurmJob: "4711" }),
      aProcess(13, { name: "ffmpeg" }),
      aProcess(14, { name: "ffmpeg" }),
    ];
    const snapshot = fakeNode().run(1, { devices: [gpu(10, 11, 12, 13, 14, 15)], processes, pods: [aPod(1)] });
    expect(labels(snapshot)).toEqual([
      pod(1, "main"),
      unnamed(2),
      { kind: "slurm", name: "slurm-4711" },
      { kind: "process", name: "ffmpeg" },
    ]);
    expect(snapshot.workloads[3].shares[0].pids).toEqual([13, 14]);
    expect(snapshot.devices[0].processes!.slice(4)).toEqual([
      { pid: 14, name: "ffmpeg", workload: snapshot.workloads[3].id },
      { pid: 15 },
    ]);
  });

  it("come from a container id alone, also from one that is cut short", () => {
    const pods = [aPod(1, { containers: [{ name: "main", id: containerId(1).slice(0, 30) }] })];
    const processes = [aProcess(10, { containerId: containerId(1) })];
    expect(labelsIn({ devices: [gpu(10)], processes, pods })).toEqual([pod(1, "main")]);
  });

  it("leave out a container that the pod does not list", () => {
    const processes = [aProcess(10, { podUid: podUid(1), containerId: containerId(9) })];
    expect(labelsIn({ devices: [gpu(10)], processes, pods: [aPod(1)] })).toEqual([pod(1)]);
  });

  it("come from the vendor's tool only when /proc has none", () => {
    const devices = [{ processes: [10, 11].map((pid) => ({ pid, name: "tool" })) }];
    expect(labelsIn({ devices, processes: [aProcess(10)] }).map(({ name }) => name)).toEqual(["app10", "tool"]);
  });
});

describe("an allocation", () => {
  const processes = [aProcess(10, inPod(1)), aProcess(11, inPod(2)), aProcess(12)];
  const second = { uuid: "GPU-1" };

  it("names the one container on a device that has one holder", () => {
    const allocations = [anAllocation(1), anAllocation(1, second)];
    expect(labelsIn({ devices: [gpu(10, 12), gpu(10)], processes, allocations })).toEqual([
      pod(1, "main"),
      { kind: "process", name: "app12" },
    ]);
  });

  it.each<[string, Scene]>([
    ["two pods hold the device", { devices: [gpu(10)], allocations: [anAllocation(1), anAllocation(2)] }],
    ["two pods use it", { devices: [gpu(10, 11)], allocations: [anAllocation(1)] }],
    ["the holder has another UID", { devices: [gpu(10)], allocations: [anAllocation(2)], pods: [aPod(2)] }],
    ["the holder has left the list of pods", { devices: [gpu(10)], allocations: [anAllocation(2)], pods: [aPod(3)] }],
    ["its devices disagree", { devices: [gpu(10), gpu(10)], allocations: [anAllocation(1), anAllocation(2, second)] }],
  ])("names nobody when %s", (_case, scene) => {
    expect(labelsIn({ ...scene, processes })[0]).toEqual(unnamed(1));
  });

  it("that outlives its pod does not name the next one, unless that has the same name for long", () => {
    const node = fakeNode();
    const usedBy = (pid: number) => ({ devices: [gpu(pid)], processes, allocations: [anAllocation(1)] });
    expect(labels(node.run(3, usedBy(10)))).toEqual([pod(1, "main")]);
    expect(labels(node.run(40, usedBy(11)))).toEqual([unnamed(2)]);
    expect(labels(node.run(30, usedBy(11)))).toEqual([pod(1, "main")]);
  });

  it("that is unused shows with its pod and without a workload", () => {
    const owner = { kind: "Job", name: "train" };
    const pods = [aPod(1, { owner, labels: { app: "x" } }), aPod(2)];
    const snapshot = fakeNode().run(1, { devices: [gpu()], allocations: [anAllocation(1)], pods });
    expect(snapshot).toMatchObject({ workloads: [], allocations: [anAllocation(1)] });
    expect(snapshot.pods).toEqual([{ namespace: "team", pod: "pod-1", owner, labels: { app: "x" } }]);
  });
});

describe("over time", () => {
  const running = { devices: [gpu(10)], processes: [aProcess(10, inPod(1))], pods: [aPod(1)] };
  const ended = { devices: [gpu()] };
  const joules = (snapshot: Snapshot) => snapshot.workloads[0].shares[0].energyJoules;

  it("a deleted pod goes away at once, even while its process lingers", () => {
    const node = fakeNode();
    expect(node.run(3, running).pods).toHaveLength(1);
    const lingering = node.run(1, { ...running, pods: [] });
    expect([labels(lingering), lingering.pods]).toEqual([[unnamed(1)], []]);
    expect(node.run(1, ended).workloads).toEqual([]);
  });

  it("totals outlast a brief gap, which is not filled in", () => {
    const node = fakeNode();
    expect(joules(node.run(11, running))).toBe(10 * 200);
    node.run(20, { devices: [{ up: false }] });
    expect(joules(node.run(6, running))).toBe(15 * 200);
  });

  it("a workload that has been gone for a minute is forgotten", () => {
    const node = fakeNode();
    node.run(11, running);
    node.run(62, ended);
    expect(joules(node.run(1, running))).toBe(200);
  });

  it("a newcomer gets nothing of what the device did before", () => {
    const node = fakeNode();
    node.run(50, (second) => ({ devices: [{ ...gpu(), counters: { energyJoules: 1e6 + 200 * second } }] }));
    const devices = [{ ...gpu(10), counters: { energyJoules: 1e6 + 200 * 50 } }];
    expect(joules(node.run(1, { ...running, devices }))).toBe(200);
  });

  it("what a device drew during a pause of the agent goes to nobody", () => {
    const node = fakeNode();
    const metered = (second: number) => ({
      ...running,
      devices: [{ ...gpu(10), counters: { energyJoules: 200 * second } }],
    });
    node.run(3, metered);
    node.clock.advance(600_000);
    expect(joules(node.run(2, metered))).toBe(3 * 200);
  });

  it("workloads beyond the limit are reported, and do not displace those already listed", () => {
    const pids = Array.from({ length: MAX_WORKLOADS + 5 }, (_, index) => 100 + index);
    const processes = pids.map((pid) => aProcess(pid));
    const node = fakeNode();
    node.run(1, { devices: [gpu(pids.at(-1)!)], processes });
    const { workloads, devices, sources } = node.run(2, { devices: [gpu(...pids)], processes });
    expect(workloads).toHaveLength(MAX_WORKLOADS);
    expect(workloads.at(-1)!.name).toBe(`app${pids.at(-1)}`);
    expect(devices[0].processes!.filter((process) => !process.workload)).toHaveLength(5);
    expect(sources[0]).toMatchObject({ state: "degraded", notes: [{ detail: expect.stringContaining("2048") }] });
  });
});
