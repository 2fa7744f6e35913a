// What pod attribution adds to `serve` on a full node, with the usual kubelet reply and with one of 8 MB.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { apiPod, startApiServer } from "../simulators/kubelet/api-server.ts";
import { addPodLogs, holder, startKubelet } from "../simulators/kubelet/index.ts";
import { simulateNvml, uuidOf } from "../simulators/nvml/index.ts";
import { serve } from "../support/command.ts";
import { containerId, podUid } from "../support/proc-tree.ts";
import { scratch, statOf } from "../support/processes.ts";

const [PODS, GPUS, WARM_UP_SECONDS, SECONDS] = [110, 8, 15, 60];

/** A clock tick is a hundredth of a second, so ticks per second are percent of a core. */
const ticksOf = (pid: number) => Number(statOf(pid)![11]) + Number(statOf(pid)![12]);
const pssOf = (pid: number) =>
  Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))![1]) / 1024;

export async function run(): Promise<void> {
  const numbers = Array.from({ length: PODS }, (_, n) => n);
  const logs = scratch();
  for (const n of numbers) addPodLogs(logs, { name: `pod-${n}`, uid: podUid(n), id: containerId(n) });
  const api = await startApiServer(numbers.map((n) => apiPod(`pod-${n}`, { metadata: { uid: podUid(n) } })));
  const holders = numbers.map((n) => holder(`pod-${n}`, n < GPUS ? [uuidOf(n)] : []));
  const [usual, large] = [await startKubelet(holders), await startKubelet(holders)];
  large.fault = "large";
  const inCluster = (socket: string) => [
    "--pod-log-root",
    logs,
    "--kube-api",
    api.url,
    "--pod-resources-socket",
    socket,
  ];
  const cases = {
    "off Kubernetes": ["--pod-log-root", scratch(), "--pod-resources-socket", `${scratch()}/none`],
    [`${PODS} pods`]: inCluster(usual.socket),
    [`${PODS} pods, 8 MB replies`]: inCluster(large.socket),
  };
  const nvml = simulateNvml(Array(GPUS).fill("h100"));
  const rows = await Promise.all(
    Object.entries(cases).map(async ([name, args]) => {
      const agent = await serve([...nvml.args, ...args], { env: { NODE_NAME: "node-1" } });
      await sleep(WARM_UP_SECONDS * 1000);
      const before = ticksOf(agent.pid);
      await sleep(SECONDS * 1000);
      const figures = {
        "CPU %": ((ticksOf(agent.pid) - before) / SECONDS).toFixed(2),
        "PSS MB": pssOf(agent.pid).toFixed(0),
      };
      const kubelet = (await agent.metrics()).state("kubelet");
      return { agent, row: { case: name, kubelet, ...figures } };
    }),
  );
  console.log("The main process alone. The target for all processes is 1% of a core and 100 MB.");
  console.table(rows.map(({ row }) => row));
  await Promise.all(rows.map(({ agent }) => agent.stop()));
  for (const server of [api, usual, large]) server.stop();
}
