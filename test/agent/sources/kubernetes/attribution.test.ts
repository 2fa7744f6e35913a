import { expect, it, onTestFinished } from "vitest";
import { addPodLogs, holder, startKubelet } from "../../../simulators/kubelet/index.ts";
import { simulateNvml, uuidOf } from "../../../simulators/nvml/index.ts";
import { serve } from "../../../support/command.ts";
import { containerId, podCgroup, podUid, procTree } from "../../../support/proc-tree.ts";
import { eventually, scratch } from "../../../support/processes.ts";

const MIB = 2 ** 20;

/** Four pods time-slice gpu0, and a fifth holds gpu1 and does nothing. */
async function sharedNode() {
  const [logs, proc, nvml] = [scratch(), procTree(), simulateNvml(["h100", "h100"])];
  const sharers = [1, 2, 3, 4];
  for (const n of sharers) {
    addPodLogs(logs, { name: `pod-${n}`, uid: podUid(n), id: containerId(n) });
    proc.add(100 + n, { cgroup: podCgroup(podUid(n), containerId(n)) });
  }
  const processes = sharers.map((n) => ({ pid: 100 + n, memoryMiB: n * 1000, smPercent: n * 5 }));
  nvml.set(0, { utilizationPercent: 50, usedMiB: 10_000, processes });
  const kubelet = await startKubelet([
    ...sharers.map((n) => holder(`pod-${n}`, [`${uuidOf(0)}::${n}`], { resource: "nvidia.com/gpu.shared" })),
    holder("idler", [uuidOf(1)]),
  ]);
  onTestFinished(kubelet.stop);
  const places = ["--proc-root", proc.root, "--pod-log-root", logs, "--pod-resources-socket", kubelet.socket];
  const agent = await serve([...nvml.args, ...places]);
  onTestFinished(async () => void (await agent.stop()));
  const holders = (state: string, pods: string[]) =>
    eventually(async () => {
      const metrics = await agent.metrics();
      expect(metrics.all("accel_device_up").map(({ value }) => value)).toEqual([1, 1]);
      expect([metrics.state("kubelet"), metrics.all("accel_allocation_info").map(({ labels }) => labels.pod)]).toEqual([
        state,
        pods,
      ]);
    });
  return { agent, kubelet, nvml, processes, holders };
}

const EVERYONE = ["pod-1", "pod-2", "pod-3", "pod-4", "idler"];

it("shows four pods on a shared GPU, within the GPU, and drops one that is deleted", async () => {
  const { agent, kubelet, nvml, processes, holders } = await sharedNode();
  await holders("ok", EVERYONE);
  await eventually(async () => {
    const metrics = await agent.metrics();
    const memory = metrics
      .all("accel_workload_memory_used_bytes")
      .map(({ labels, value }) => [labels.pod, labels.container, value / MIB]);
    expect(memory.sort()).toEqual([1, 2, 3, 4].map((n) => [`pod-${n}`, "main", n * 1000]));
    const joules = metrics.all("accel_workload_energy_joules_total").map(({ value }) => value);
    expect(joules.filter((value) => value > 0)).toHaveLength(4);
    expect(joules.reduce((a, b) => a + b)).toBeLessThanOrEqual(
      metrics.value("accel_energy_joules_total", { device: "gpu0" })!,
    );
    expect(metrics.duplicates()).toEqual([]);
  });

  kubelet.pods.shift();
  nvml.set(0, { processes: processes.slice(1) });
  await eventually(async () => {
    const lines = (await agent.metrics()).text.split("\n").filter((line) => line.includes("pod-1"));
    // The pod's accounts outlive it on purpose, so that their last figures are scraped.
    expect(lines.filter((line) => !/^accel_allocation_\w+_total\{/.test(line))).toEqual([]);
  });
});

it("keeps the devices while the kubelet is down, says so, and recovers", async () => {
  const { kubelet, holders } = await sharedNode();
  await holders("ok", EVERYONE);
  kubelet.stop();
  await holders("failed", []);
  await kubelet.start();
  await holders("ok", EVERYONE);
});
