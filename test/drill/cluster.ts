// Pods that come and go, each with a real process on a GPU.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { apiPod, startApiServer } from "../simulators/kubelet/api-server.ts";
import { addPodLogs, holder, startKubelet } from "../simulators/kubelet/index.ts";
import { uuidOf } from "../simulators/nvml/index.ts";
import { containerId, podCgroup, podUid } from "../support/proc-tree.ts";
import { scratch, start } from "../support/processes.ts";
import { type Devices, GPUS, MIB, MIG_GPU } from "./devices.ts";
import type { Truth } from "./truth.ts";

/** The pod on the first GPU stays. Those on the others are replaced in turn, one each second. */
export const STEADY_POD = "job-0";
const [STEADY_GPU, ...CHURNING_GPUS] = GPUS.filter((gpu) => gpu !== MIG_GPU);

export async function simulateCluster(truth: Truth, devices: Devices) {
  const [kubelet, api, logRoot] = [await startKubelet(), await startApiServer(), scratch()];
  const jobs = new Map<number, ReturnType<typeof startJob>>();

  function startJob(number: number, gpu: number) {
    // Shorter seeds are padded with hexadecimal digits, and then collide.
    const seed = 0x1000_0000 + number;
    const [name, uid, id, uuid] = [`job-${number}`, podUid(seed), containerId(seed), uuidOf(gpu)];
    const process = start("sleep", ["infinity"], { stdio: "ignore" });
    // Making a real cgroup would change the machine. This mount is seen only in the drill, and ends with the process.
    const cgroup = join(logRoot, "cgroup");
    writeFileSync(cgroup, `0::${podCgroup(uid, id)}\n`);
    execFileSync("mount", ["--no-mtab", "--bind", cgroup, `/proc/${process.pid}/cgroup`]);
    rmSync(cgroup);

    const memoryMiB = 100 + (number % 900);
    const plant = (exists: boolean) => {
      truth.plant("accel_allocation_info", { uuid, pod: name }, exists ? 1 : undefined);
      // Until its pod is known, a workload goes by its container.
      for (const workload of [name, id.slice(0, 12)])
        truth.plant("accel_workload_memory_used_bytes", { uuid, workload }, exists ? memoryMiB * MIB : undefined);
    };
    plant(true);
    const containerStatuses = [{ name: "main", containerID: `containerd://${id}` }];
    const pod = apiPod(name, { metadata: { uid }, status: { containerStatuses } });
    const removeLogs = addPodLogs(logRoot, { name, uid, id });
    api.send("ADDED", pod);
    devices.setGpu(gpu, { processes: [{ pid: process.pid, memoryMiB, smPercent: 50 }] });
    const end = () => {
      plant(false);
      void process.stop("SIGKILL");
      removeLogs();
      api.send("DELETED", pod);
    };
    return { pod, grant: holder(name, [uuid]), end };
  }

  let started = 0;
  function replaceJob(gpu: number) {
    jobs.get(gpu)?.end();
    jobs.set(gpu, startJob(started++, gpu));
    api.pods = [...jobs.values()].map(({ pod }) => pod);
    kubelet.pods = [...jobs.values()].map(({ grant }) => grant);
  }
  for (const gpu of [STEADY_GPU, ...CHURNING_GPUS]) replaceJob(gpu);

  return {
    kubelet,
    api,
    args: ["--pod-resources-socket", kubelet.socket, "--kube-api", api.url, "--pod-log-root", logRoot],
    podsStarted: () => started,
    advance: (tick: number) => replaceJob(CHURNING_GPUS[tick % CHURNING_GPUS.length]),
  };
}
