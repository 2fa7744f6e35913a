// The fixed node behind the files in fixtures/. They hold its figures, so these must never change.
import { DCGM_MODELS, simulateDcgm } from "../simulators/dcgm/index.ts";
import { serveEngine } from "../simulators/engine/index.ts";
import { holder, startKubelet } from "../simulators/kubelet/index.ts";
import { aCard, fakeFuriosa } from "../simulators/npu/furiosa.ts";
import { aDie, fakeRebellions } from "../simulators/npu/rebellions.ts";
import { MODELS, migDevice, simulateNvml, uuidOf } from "../simulators/nvml/index.ts";
import { containerId, podCgroup, podUid, procTree } from "../support/proc-tree.ts";
import { scratch } from "../support/processes.ts";

export const NODE_ENV = { NODE_NAME: "node-1" };
export const SERVE_FLAGS = ["--per-process", "--compat=dcgm,dcgm-4.9,rbln,furiosa"];

/** The demo, set up through variables alone. */
export const DEMO_ENV = {
  ACCELENS_DEMO: "8",
  ACCELENS_DEMO_VENDORS: "nvidia,rebellions,furiosa",
  ACCELENS_PER_PROCESS: "true",
  ACCELENS_INTERVAL: "200ms",
};

const HOST_FILES = {
  stat: "cpu  6000 0 2000 90000 400 0 0 0 0 0\ncpu0 3000 0 1000 45000 200 0 0 0 0 0\ncpu1 3000 0 1000 45000 200 0 0 0 0 0\n",
  meminfo: "MemTotal: 67108864 kB\nMemFree: 16777216 kB\nMemAvailable: 50331648 kB\n",
  uptime: "5000.00 9000.00\n",
  diskstats: " 259 0 nvme0n1 100 0 8000 10 200 0 16000 20 0 30 30 0 0 0 0 0 0\n",
  "net/dev": "Inter-|\n face |\n  eth0: 7000 10 0 0 0 0 0 0 9000 10 0 0 0 0 0 0\n",
};

/** An H100, an H100 with MIG, a T4 read through DCGM, an NPU of each vendor, a pod and an idle vLLM. */
export async function fixedNode() {
  const driver = simulateNvml([
    {
      ...MODELS.h100,
      utilizationPercent: 90,
      memoryPercent: 45,
      usedMiB: 9000,
      powerWatts: 540,
      throttleMask: 4,
      ecc: { corrected: 3, uncorrected: 0 },
      lanes: { graphics: 92, sm: 88, occupancy: 40, tensor: 61, fp16: 7, fp32: 12, fp64: 1, int: 4, dram: 35 },
      processes: [{ pid: 4242, memoryMiB: 8000, smPercent: 85 }],
    },
    {
      ...MODELS.h100Mig,
      usedMiB: 2060,
      mig: [
        migDevice(2, {
          profile: "3g.40gb",
          totalMiB: 40448,
          usedMiB: 2048,
          smCount: 60,
          lanes: { graphics: 55, sm: 50, occupancy: 20, tensor: 30, fp16: 2, fp32: 5, fp64: 0, int: 1, dram: 25 },
          processes: [{ pid: 4243, memoryMiB: 2000 }],
        }),
        migDevice(9),
      ],
    },
    { ...MODELS.t4, utilizationPercent: 50, decoderPercent: 30, fanPercent: 35 },
  ]);
  const dcgm = simulateDcgm(["other", "other", { ...DCGM_MODELS.t4, values: { sm: 0.4, tensor: 0.2 } }]);
  const rebellions = fakeRebellions([
    aDie(0, { contexts: [{ pid: 4244, name: "python3", bytes: 2 ** 30, percent: 25 }] }),
  ]);
  const furiosa = fakeFuriosa([
    aCard(0, { processes: [{ pid: 4245, command: "furiosa-llm serve model", cores: [0, 7] }] }),
  ]);
  const proc = procTree({
    1: { name: "systemd", parent: 0 },
    2: { name: "kthreadd", parent: 0, kernelThread: true },
    4242: { name: "trainer", cgroup: podCgroup(podUid(1), containerId(1)) },
    4243: { name: "notebook" },
    4244: { name: "python3" },
    4245: { name: "furiosa-llm" },
  });
  for (const [file, text] of Object.entries(HOST_FILES)) proc.write(file, text);
  const logs = procTree();
  logs.write(`containers/train-0_ml_main-${containerId(1)}.log`, "");
  logs.write(`pods/ml_train-0_${podUid(1)}/main/0.log`, "");
  const kubelet = await startKubelet([holder("train-0", [uuidOf(0)])]);
  const engine = await serveEngine({ tokensPerSecond: 0, generatedTokens: 12_000, waiting: 2, preemptions: 3 });

  const args = [
    ...driver.args,
    ...dcgm.args,
    ...rebellions.flags,
    ...furiosa.flags,
    "--no-discover",
    `--proc-root=${proc.root}`,
    `--sys-root=${scratch()}`,
    `--pod-log-root=${logs.root}`,
    `--pod-resources-socket=${kubelet.socket}`,
    `--endpoint=${engine.url}`,
    "--endpoint-interval=500ms",
    "--slo=ttft=500ms",
  ];
  async function stop() {
    await engine.stop();
    await kubelet.stop();
  }
  return { args, driver, engine, stop };
}
