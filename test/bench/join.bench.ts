import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { deviceFilePattern } from "../../agent/access/procfs/device-files.ts";
import { noFacts } from "../../agent/model/source.ts";
import { createJudge } from "../../agent/pipeline/findings/index.ts";
import { createJoin } from "../../agent/pipeline/join/index.ts";
import { processesSource } from "../../agent/sources/processes/source.ts";
import { VENDORS } from "../../agent/vendors/index.ts";
import { aDevice, aSnapshot, fakeClock } from "../support/builders.ts";
import { aHistogram, anAllocation, anEndpoint, aPod, aProcess, inPod } from "../support/fake-node.ts";
import { start } from "../support/processes.ts";

const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const BOUNDS = range(20).map((index) => 0.01 * 2 ** index);

function cpuMs(work: () => void) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** Each endpoint is a pod, whose workers are spread over the GPUs. `first` numbers the pods and processes. */
function node(gpus: number, endpoints: number, workers: number, first = 0) {
  const pods = range(endpoints).map((index) => aPod(first + index));
  const listeners = range(endpoints).map((index) => aProcess(1e6 + first + index, inPod(first + index)));
  const users = range(workers).map((index) =>
    aProcess(2 + first + index, {
      ...inPod(first + (index % endpoints)),
      ancestors: [listeners[index % endpoints].pid],
    }),
  );
  const allocations = range(endpoints).map((index) => anAllocation(first + index, { uuid: `GPU-${index % gpus}` }));
  const lasting = { ...noFacts(), pods, allocations, processes: [...listeners, ...users] };
  const onGpu = range(gpus).map((gpu) => users.filter((_, index) => index % gpus === gpu));

  return (second: number) => {
    const read = second - (second % 5);
    const histogram = aHistogram(BOUNDS, [read, 90 * read, read]);
    const row = {
      counters: { generatedTokens: 900 * read },
      latency: { ttft: histogram, tpot: histogram, e2e: histogram },
    };
    const samples = listeners.map(({ pid }) => anEndpoint(read, { endpoint: `10.0.0.1:${pid}`, pid }, row));
    const devices = range(gpus).map((index) =>
      aDevice({
        index,
        utilization: 0.9,
        powerWatts: 690,
        lanes: { sm: 0.8, tensor: 0.5 },
        throttled: { power_cap: true },
        counters: { energyJoules: 690 * second, busySeconds: 0.9 * second },
        processes: onGpu[index].map(({ pid }) => ({ pid, memoryBytes: 1e9, utilization: 0.1 })),
      }),
    );
    return { devices, facts: { ...lasting, endpoints: samples }, at: second * 1000 };
  };
}

function rounds() {
  const [join, judge] = [createJoin(1000), createJudge({ ttft: 0.5 })];
  return ({ devices, facts, at }: ReturnType<ReturnType<typeof node>>) =>
    judge(aSnapshot({ ...join(devices, facts, at), at }));
}

function roundCost(gpus: number, endpoints: number, workers: number, count: number) {
  const [inputAt, play] = [node(gpus, endpoints, workers), rounds()];
  const inputs = range(2 * count).map(inputAt);
  inputs.slice(0, count).forEach(play);
  const each = cpuMs(() => inputs.slice(count).forEach(play)) / count;
  console.log(
    `join and findings, ${gpus} GPUs, ${endpoints} endpoints, ${workers} processes: ${each.toFixed(3)} ms a round`,
  );
}

function churn() {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const play = rounds();
  const heaps = range(3).map((part) => {
    for (let second = part * 3600; second < (part + 1) * 3600; second++) play(node(8, 8, 16, second * 16)(second));
    collect();
    return (process.memoryUsage().heapUsed / 1e6).toFixed(1);
  });
  console.log(`heap after each hour in which every pod is new every second: ${heaps.join(", ")} MB (target: flat)`);
}

async function identityCost(count: number) {
  const script = `for i in $(seq ${count}); do sleep 120 & echo $!; done; exec >&-; wait`;
  const shell = start("sh", ["-c", script], { detached: true });
  await new Promise((resolve) => shell.child.stdout!.on("end", resolve));
  try {
    const processes = shell.output.stdout
      .trim()
      .split("\n")
      .map((pid) => ({ pid: Number(pid) }));
    const clock = fakeClock();
    const source = processesSource("/proc", deviceFilePattern(VENDORS), clock, () => "host");
    const round = () => {
      clock.advance(1000);
      source.sample({ ...noFacts(), devices: [{ at: clock.now(), device: aDevice({ processes }) }] });
    };
    const [first, later] = [cpuMs(round), cpuMs(() => range(200).forEach(round)) / 200];
    console.log(
      `identities of ${count} processes: ${first.toFixed(1)} ms at first, then ${later.toFixed(2)} ms a round`,
    );
  } finally {
    process.kill(-shell.pid, "SIGKILL");
  }
}

export async function run(): Promise<void> {
  console.log("CPU time; the target for 8 GPUs is under 0.3 ms a round, and linear growth from there");
  roundCost(8, 8, 16, 2000);
  roundCost(64, 80, 2000, 100);
  await identityCost(16);
  await identityCost(2000);
  churn();
}
