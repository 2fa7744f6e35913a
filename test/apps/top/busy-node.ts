import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { aDevice, anEngine, aSnapshot } from "../../support/builders.ts";
import { GIB } from "../../support/top.ts";

/** Two GPUs: an engine and a stray process on the first, a two-process job on the second. `name` is outside text. */
export function busyNode(at = 0, name = "chat"): Snapshot {
  const common = { model: "NVIDIA H100", driverVersion: "590.48", cudaVersion: "13.1", memoryTotalBytes: 80 * GIB };
  return aSnapshot({
    at,
    host: {
      hostname: "node-1",
      os: "Debian 12",
      cpuModel: "EPYC",
      cpuCount: 64,
      uptimeSeconds: 90_000,
      cpuUtilization: 0.25,
      memoryUsedBytes: 32 * GIB,
      memoryTotalBytes: 128 * GIB,
      diskReadBytesPerSecond: 2048,
    },
    devices: [
      aDevice({
        ...common,
        utilization: 0.9,
        memoryUsedBytes: 60 * GIB,
        powerWatts: 350,
        powerLimitWatts: 700,
        lanes: { sm: 0.7, tensor: 0.2, dram: 0.8, nvdec: 0 },
        temperatureCelsius: { core: 61 },
        counters: { energyJoules: 3.6 * at },
        processes: [
          { pid: 10, name, memoryBytes: 40 * GIB, workload: "chat" },
          { pid: 11, memoryBytes: GIB },
        ],
      }),
      aDevice({
        ...common,
        index: 1,
        utilization: 0,
        memoryUsedBytes: 50 * GIB,
        powerWatts: 70,
        memoryKind: "unified",
        processes: [20, 21].map((pid) => ({ pid, name: "python", memoryBytes: 25 * GIB, workload: "train" })),
      }),
    ],
    workloads: [
      {
        id: "chat",
        name,
        kind: "pod",
        namespace: "ai",
        pod: name,
        shares: [{ uuid: "GPU-0", pids: [10], memoryBytes: 40 * GIB, activeRatio: 0.9 }],
      },
      {
        id: "train",
        name: "train",
        kind: "slurm",
        shares: [{ uuid: "GPU-1", pids: [20, 21], memoryBytes: 50 * GIB, activeRatio: 0 }],
      },
    ],
    allocations: [{ uuid: "GPU-1", namespace: "lab", pod: "notebook", container: "main", resource: "nvidia.com/gpu" }],
    endpoints: [
      { endpoint: "127.0.0.1:8000", url: "http://127.0.0.1:8000/metrics", origin: "discovered", up: true, at },
      {
        endpoint: "127.0.0.1:9200",
        url: "http://127.0.0.1:9200/metrics",
        origin: "discovered",
        up: true,
        at,
        series: [{ name: "queue_depth", kind: "gauge", value: 7 }],
      },
    ],
    engines: [
      anEngine({
        model: name,
        role: "decode",
        workload: "chat",
        devices: ["GPU-0"],
        slo: "violated",
        kvUsage: 0.5,
        kvUsedBlocks: 100,
        kvCapacityBlocks: 200,
        requestsRunning: 12,
        requestsWaiting: 3,
        rates: {
          generatedTokensPerSecond: 700,
          joulesPerToken: 0.5,
          prefixHitRatio: 0.4,
          offloadBlocksPerSecond: 8,
          p95Seconds: { queue: 0.012, tpot: 0.05, e2e: 2.5 },
        },
      }),
    ],
    findings: [
      {
        kind: "slo_violated",
        severity: "warning",
        endpoint: "127.0.0.1:8000",
        summary: `${name} is slow.`,
        evidence: ["TPOT 50 ms"],
        advice: "Add a replica.",
        since: 0,
      },
    ],
    sources: [
      { source: "nvml", state: "ok", detail: "2 GPUs" },
      { source: "dcgm", state: "failed", detail: "no host engine", fix: "Start nv-hostengine." },
    ],
  });
}
