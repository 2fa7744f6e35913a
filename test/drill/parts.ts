// The parts of the drill's node, and what each has in a scrape while it is well.
import { aCard } from "../simulators/npu/furiosa.ts";
import { aDie } from "../simulators/npu/rebellions.ts";
import { uuidOf } from "../simulators/nvml/index.ts";
import { STEADY_POD } from "./cluster.ts";
import { DCGM_GPUS, GPUS, MIG_GPU, NPUS } from "./devices.ts";
import { ENGINES } from "./engines.ts";
import type { Part } from "./health.ts";

export const SOURCES = [
  "host",
  "nvml",
  "dcgm",
  "rebellions",
  "furiosa",
  "kubelet",
  "pods",
  "discovery",
  "endpoints",
  "processes",
  "kernel-log",
  "state",
  "network",
];

function device(name: string, uuid: string): Part {
  const readings = ["power_watts", "temperature_celsius", "memory_used_bytes", "energy_joules_total"];
  return {
    name,
    series: [["accel_device_up", { uuid }, 1], ...readings.map((one): Part["series"][0] => [`accel_${one}`, { uuid }])],
    listed: ["accel_device_up", { uuid }],
  };
}

export const PARTS: Part[] = [
  ...GPUS.map((gpu) => device(`gpu${gpu}`, uuidOf(gpu))),
  ...GPUS.map((gpu): Part => {
    const family = gpu === MIG_GPU ? "accel_partition_lane_active_ratio" : "accel_lane_active_ratio";
    return { name: `gpu${gpu} lanes`, series: [[family, { uuid: uuidOf(gpu), lane: "sm" }]] };
  }),
  ...NPUS.flatMap((npu) => [device(`rbln${npu}`, aDie(npu).uuid), device(`npu${npu}`, aCard(npu).uuid)]),
  ...ENGINES.map(
    (endpoint, engine): Part => ({
      name: `engine${engine}`,
      series: [
        ["accel_endpoint_up", { endpoint }, 1],
        ["accel_kv_usage_ratio", { endpoint }],
      ],
    }),
  ),
  { name: "verdict", series: [["accel_node_drain", {}, 1]] },
  { name: "port", series: [["accel_network_port_up", {}, 1]] },
  { name: "allocations", series: [["accel_allocation_info", { pod: STEADY_POD }]] },
  { name: "workloads", series: [["accel_workload_memory_used_bytes", { pod: STEADY_POD }]] },
  ...SOURCES.map((source): Part => ({ name: source, series: [["accel_source_state", { source, state: "ok" }, 1]] })),
];

export const EVERYTHING = PARTS.map(({ name }) => name);
export const DCGM_LANES = DCGM_GPUS.map((gpu) => `gpu${gpu} lanes`);

/** What cannot be read without this GPU. */
export const readingsOfGpu = (gpu: number) => [`gpu${gpu}`, `gpu${gpu} lanes`];

/**
 * What may suffer with it. Its last reading names processes that have since ended, and in a PID namespace those put
 * the driver's other PIDs in doubt.
 */
export function aroundGpu(gpu: number) {
  return [...readingsOfGpu(gpu), "nvml", "processes", "workloads", ...(DCGM_GPUS.includes(gpu) ? ["dcgm"] : [])];
}
