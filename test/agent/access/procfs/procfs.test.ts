import { describe, expect, it } from "vitest";
import { parseCgroup, readCgroup } from "../../../../agent/access/procfs/cgroup.ts";
import { parseStat, readStat } from "../../../../agent/access/procfs/stat.ts";
import { containerId, podUid, procTree, statLine } from "../../../support/proc-tree.ts";
import { statOf } from "../../../support/processes.ts";

describe("stat", () => {
  it("reads this process from the real /proc", () => {
    expect(readStat("/proc", process.pid)).toMatchObject({
      parent: process.ppid,
      startTime: Number(statOf(process.pid)![19]),
      kernelThread: false,
    });
  });

  it.each(["a b", "x) S 9 (y", "two\nlines", "", "VLLM::Worker_TP"])("takes the name %j", (name) => {
    expect(parseStat(statLine(7, { name, parent: 3, startTime: 99 }))).toEqual({
      name,
      parent: 3,
      startTime: 99,
      kernelThread: false,
    });
  });

  it("tells a kernel thread", () => {
    expect(parseStat(statLine(2, { kernelThread: true }))?.kernelThread).toBe(true);
  });

  it("gives nothing for a process that is gone or a line that is cut short", () => {
    expect(readStat(procTree().root, 5)).toBeUndefined();
    expect(parseStat("5 (x) S 1 5 5")).toBeUndefined();
  });
});

describe("cgroup", () => {
  const [id, other, uid] = [containerId(1), containerId(2), podUid(1)];
  const slice = `kubepods-burstable-pod${uid.replaceAll("-", "_")}.slice`;
  const systemd = `/kubepods.slice/kubepods-burstable.slice/${slice}`;
  const inPod = { podUid: uid, containerId: id };
  const hash = "0123456789abcdef".repeat(2);

  it.each([
    [`/kubepods/besteffort/pod${uid}/${id}`, inPod],
    [`/kubepods/pod${uid}/crio-${id}`, inPod],
    [`${systemd}/cri-containerd-${id}.scope`, inPod],
    [`${systemd}/crio-${id}.scope/container`, inPod],
    [`${systemd}/docker-${id}.scope`, inPod],
    [`${systemd}/crio-conmon-${id}.scope`, { podUid: uid }],
    [`/system.slice/containerd.service/${slice}:cri-containerd:${id}`, inPod],
    [`/../../pod${uid}/${id}`, inPod],
    [`/../crio-${id}.scope`, { containerId: id }],
    [`/docker/${other}/kubelet/kubepods/pod${uid}/${id}`, inPod],
    [`/kubepods/pod${uid}/${id}/docker/${other}`, inPod],
    [`/kubepods/burstable/pod${hash}/${id}`, { podUid: hash, containerId: id }],
    [`/docker/${id}`, { containerId: id }],
    [`/system.slice/docker-${id}.scope`, { containerId: id }],
    [`/machine.slice/libpod-${id}.scope/container`, { containerId: id }],
    [`/machine.slice/libpod-conmon-${id}.scope`, {}],
    ["/slurm/uid_1000/job_4711/step_0/task_0", { slurmJob: "4711" }],
    ["/slurm_node7/uid_1000/job_4711", { slurmJob: "4711" }],
    ["/system.slice/slurmstepd.scope/job_4711/step_batch/user/task_0", { slurmJob: "4711" }],
    ["/system.slice/node7_slurmstepd.scope/job_4711/step_0", { slurmJob: "4711" }],
    ["/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0", { slurmJob: "s5K1KKYAYG5D00" }],
    ["/system.slice/slurmstepd.scope/system", {}],
    ["/batch/job_12", {}],
    ["/user.slice/user-1000.slice/session-3.scope", {}],
    ["/", {}],
  ])("%s", (path, expected) => {
    expect(parseCgroup(`0::${path}\n`)).toEqual(expected);
    expect(parseCgroup(`12:rdma:/\n4:cpu,cpuacct:${path}\n0::/system.slice/containerd.service\n`)).toEqual(expected);
  });

  it("tells a host process from one that is gone", () => {
    const { root } = procTree({ 5: {} });
    expect([readCgroup(root, 5), readCgroup(root, 6)]).toEqual([{}, undefined]);
  });
});
