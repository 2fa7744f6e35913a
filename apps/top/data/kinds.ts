import { type Device, LANES, type Lane } from "../../../agent/model/device.ts";
import { STAGES, type Stage } from "../../../agent/model/engine.ts";
import type { Host } from "../../../agent/model/host.ts";
import type { Engine, Share } from "../../../agent/model/workload.ts";
import { ratioOf } from "../../../common/figures.ts";
import type { Unit } from "../../../toolkit/terminal/units.ts";
import type { Tab } from "./tabs.ts";

/** What a series measures. One checkbox shows or hides a kind on every chart. */
export interface Kind {
  id: string;
  label: string;
  unit: Unit;
  /** The hue that it gets when that is free. */
  hue: number;
  /** The chart tab that shows it, besides All. */
  tab?: Tab;
  /** What a count or a rate is of, such as `tokens`. It is the real unit of those, and they share a scale by it. */
  counts?: string;
}

/** Kinds with the same key are drawn to one scale, so that their lines can be compared by eye. */
export function scaleKey({ id, unit, counts }: Kind): string {
  return unit === "count" || unit === "/s" ? (counts ?? id) : unit;
}

export interface Reader<T> extends Kind {
  read(subject: T): number | undefined;
}

function reader<T>(scope: string) {
  return (label: string, unit: Unit, hue: number, read: Reader<T>["read"], tab?: Tab, counts?: string): Reader<T> => ({
    id: `${scope}:${label}`,
    label,
    unit,
    hue,
    read,
    tab,
    counts,
  });
}

const host = reader<Host>("host");
export const CPU = host("CPU", "ratio", 4, (it) => it.cpuUtilization, "compute");
export const RAM = host("RAM", "ratio", 7, (it) => ratioOf(it.memoryUsedBytes, it.memoryTotalBytes), "memory");
export const HOST_READERS: readonly Reader<Host>[] = [
  CPU,
  RAM,
  host("busiest CPU", "ratio", 2, (it) => it.cpuBusiest),
  host("I/O wait", "ratio", 6, (it) => it.cpuIowait),
  host("RAM used", "bytes", 7, (it) => it.memoryUsedBytes),
  host("disk read", "bytes/s", 6, (it) => it.diskReadBytesPerSecond, "system"),
  host("disk write", "bytes/s", 7, (it) => it.diskWrittenBytesPerSecond, "system"),
  host("net in", "bytes/s", 8, (it) => it.networkReceivedBytesPerSecond, "system"),
  host("net out", "bytes/s", 9, (it) => it.networkSentBytesPerSecond, "system"),
];

const device = reader<Device>("device");
const LANE_LOOKS: Record<Lane, readonly [label: string, hue: number, tab?: Tab]> = {
  sm: ["SM", 0, "compute"],
  tensor: ["tensor", 2, "compute"],
  fp16: ["FP16", 3, "compute"],
  fp32: ["FP32", 1, "compute"],
  fp64: ["FP64", 9, "compute"],
  int: ["INT", 8],
  dram: ["mem BW", 3, "memory"],
  nvenc: ["NVENC", 7, "compute"],
  nvdec: ["NVDEC", 6, "compute"],
  nvjpg: ["NVJPG", 4, "compute"],
  ofa: ["OFA", 9, "compute"],
};

export const LANE_KINDS = Object.fromEntries(
  LANES.map((lane) => {
    const [label, hue, tab] = LANE_LOOKS[lane];
    return [lane, device(label, "ratio", hue, (it) => it.lanes?.[lane], tab)];
  }),
) as Record<Lane, Reader<Device>>;

export const UTILIZATION = device("util", "ratio", 4, (it) => it.utilization, "compute");
export const VRAM = device("VRAM", "ratio", 1, (it) => ratioOf(it.memoryUsedBytes, it.memoryTotalBytes), "memory");
export const MEMORY_UTILIZATION = device("memory util", "ratio", 8, (it) => it.memoryUtilization, "memory");
export const FAN = device("fan", "ratio", 8, (it) => it.fanRatio, "system");
export const POWER = device("power", "watts", 2, (it) => it.powerWatts, "system");
export const DEVICE_READERS: readonly Reader<Device>[] = [
  VRAM,
  UTILIZATION,
  ...Object.values(LANE_KINDS),
  POWER,
  device("temp", "celsius", 5, (it) => it.temperatureCelsius?.core, "system"),
  device("memory temp", "celsius", 7, (it) => it.temperatureCelsius?.memory),
  device("PCIe in", "bytes/s", 0, (it) => it.pcie?.rxBytesPerSecond, "system"),
  device("PCIe out", "bytes/s", 3, (it) => it.pcie?.txBytesPerSecond, "system"),
  device("NVLink in", "bytes/s", 4, (it) => it.nvlink?.rxBytesPerSecond, "system"),
  device("NVLink out", "bytes/s", 1, (it) => it.nvlink?.txBytesPerSecond, "system"),
  device("VRAM used", "bytes", 7, (it) => it.memoryUsedBytes),
  MEMORY_UTILIZATION,
  device("occupancy", "ratio", 6, (it) => it.smOccupancy),
  device("core clock", "hertz", 8, (it) => it.clockHertz?.core),
  device("memory clock", "hertz", 9, (it) => it.clockHertz?.memory),
  FAN,
];

/** On a device's chart it is the fullest cache there; an engine with no known device has it on its own chart. */
export const KV: Kind = { id: "device:KV", label: "KV", unit: "ratio", hue: 2, tab: "memory" };

function hueOf(number: string): number {
  return Number(/^\d{1,4}/.exec(number)?.[0] ?? 0);
}

export function coreKind(core: string): Kind {
  return { id: `device:core ${core}`, label: `core ${core}`, unit: "ratio", hue: hueOf(core), tab: "compute" };
}

export function partitionKind(partition: string, measure: "SM" | "VRAM"): Kind {
  const label = `MIG ${partition} ${measure}`;
  const tab = measure === "SM" ? "compute" : "memory";
  return { id: `device:${label}`, label, unit: "ratio", hue: hueOf(partition), tab };
}

export const STAGE_LABELS: Record<Stage, string> = {
  queue: "queue",
  prefill: "prefill",
  decode: "decode",
  ttft: "TTFT",
  tpot: "TPOT",
  e2e: "end to end",
};

const engine = reader<Engine>("engine");
export const ENGINE_KV = engine("engine KV", "ratio", 2, (it) => it.kvUsage);
export const TOKENS = engine("tokens", "/s", 0, (it) => it.rates.generatedTokensPerSecond, undefined, "tokens");
export const WAITING = engine("waiting", "count", 5, (it) => it.requestsWaiting, undefined, "requests");
export const OFFLOAD = engine(
  "offloaded blocks",
  "/s",
  1,
  (it) => it.rates.offloadBlocksPerSecond,
  undefined,
  "blocks",
);
export const ONBOARD = engine(
  "onboarded blocks",
  "/s",
  3,
  (it) => it.rates.onboardBlocksPerSecond,
  undefined,
  "blocks",
);
export const ENGINE_READERS: readonly Reader<Engine>[] = [
  TOKENS,
  engine("prompt tokens", "/s", 3, (it) => it.rates.promptTokensPerSecond, undefined, "tokens"),
  engine("requests", "/s", 1, (it) => it.rates.requestsPerSecond),
  engine("running", "count", 4, (it) => it.requestsRunning, undefined, "requests"),
  WAITING,
  engine("preemptions", "/s", 7, (it) => it.rates.preemptionsPerSecond),
  engine("prefix hits", "ratio", 6, (it) => it.rates.prefixHitRatio),
  OFFLOAD,
  ONBOARD,
  engine("energy per token", "joules", 2, (it) => it.rates.joulesPerToken),
  ...STAGES.map((stage, hue) =>
    engine(`p95 ${STAGE_LABELS[stage]}`, "seconds", hue, (it) => it.rates.p95Seconds?.[stage]),
  ),
];

const share = reader<Share>("workload");
export const SHARE_READERS: readonly Reader<Share>[] = [
  share("use", "ratio", 0, (it) => it.activeRatio),
  share("memory", "bytes", 1, (it) => it.memoryBytes),
  share("power share", "watts", 2, (it) => it.powerWatts),
];

const FIRST = [CPU, RAM, LANE_KINDS.sm, UTILIZATION, VRAM, KV];
const ORDER = new Set([...FIRST, ...DEVICE_READERS, ...HOST_READERS, ENGINE_KV, ...ENGINE_READERS, ...SHARE_READERS]);
const RANKS = new Map([...ORDER].map((kind, rank) => [kind.id, rank]));

/** The order of the checkboxes. Kinds that depend on the data come last, in the order in which they were met. */
export function byRank(one: Kind, other: Kind): number {
  return (RANKS.get(one.id) ?? RANKS.size) - (RANKS.get(other.id) ?? RANKS.size);
}
