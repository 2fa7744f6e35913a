// Every fault of the drill, on tracks. A track has one fault at a time, and the tracks know nothing of each other.
import { DCGM_FAULTS, type DcgmEngine, HEALTHY } from "../simulators/dcgm/index.ts";
import { FAULTS as ENGINE_FAULTS } from "../simulators/engine/index.ts";
import { KUBELET_FAULTS } from "../simulators/kubelet/index.ts";
import { FAULTS as TOOL_FAULTS } from "../simulators/npu/tool.ts";
import {
  DRIVER_NOT_LOADED,
  type Faults,
  REALISTIC,
  type SimulatedDriver,
  type SimulatedGpu,
  VERSION_MISMATCH,
} from "../simulators/nvml/index.ts";
import { DCGM_GPUS, GPUS, MIG_GPU, NPUS } from "./devices.ts";
import { ENGINES } from "./engines.ts";
import { aroundGpu, DCGM_LANES, EVERYTHING, readingsOfGpu } from "./parts.ts";
import type { Rig } from "./rig.ts";
import { slowReaders } from "./scrapes.ts";

type Undo = () => unknown;

export interface Fault {
  name: string;
  /** The parts that may be missing, and those that must be; see `Trouble`. */
  touches: string[];
  blinds?: string[];
  /** Returns what ends the fault. One that returns nothing is over at once. */
  inject(rig: Rig): Undo | undefined | Promise<Undo | undefined>;
}

export interface Track {
  name: string;
  /** The mean time between two faults. It is longer where they excuse many parts. */
  pauseMs: number;
  targets?: number[];
  faults(target: number): Fault[];
}

function lasting(
  name: string,
  parts: Pick<Fault, "touches" | "blinds">,
  set: (rig: Rig, on: boolean) => unknown,
): Fault {
  const inject = async (rig: Rig) => {
    await set(rig, true);
    return () => set(rig, false);
  };
  return { name, ...parts, inject };
}

function sudden(name: string, touches: string[], act: (rig: Rig) => unknown): Fault {
  return { name, touches, inject: async (rig) => void (await act(rig)) };
}

const toggle = (set: Set<number>, item: number, on: boolean) => (on ? set.add(item) : set.delete(item));
const NO_FAULT: Faults = {
  fault: undefined,
  faultIn: undefined,
  delayMs: undefined,
  errors: undefined,
  holdsLock: undefined,
  unwritten: undefined,
};
const WELL: SimulatedGpu = {
  ...NO_FAULT,
  fieldErrors: undefined,
  energyMillijoules: undefined,
  sensorWatts: undefined,
};
const UNKNOWN_ERROR = 999;

function gpuFaults(gpu: number): Fault[] {
  const fault = (name: string, change: SimulatedGpu, blinds?: string[]) =>
    lasting(name, { touches: aroundGpu(gpu), blinds }, ({ devices }, on) => devices.setGpu(gpu, on ? change : WELL));
  return [
    ...(["hang", "lost", "segfault"] as const).map((kind) => fault(kind, { fault: kind }, readingsOfGpu(gpu))),
    fault("slow", { delayMs: 60 }),
    fault("hang in one call", { fault: "hang", faultIn: "nvmlDeviceGetPowerUsage" }),
    fault("hang in a rare call", { fault: "hang", faultIn: "nvmlDeviceGetRemappedRows" }),
    fault("lost before it is opened", { fault: "lost", faultIn: "nvmlDeviceGetHandleByIndex_v2" }),
    fault("error in one call", { errors: { nvmlDeviceGetFieldValues: UNKNOWN_ERROR } }),
    fault("absurd power and energy", { sensorWatts: 65_535, energyMillijoules: 2 ** 48 - 1 }),
    fault("energy stuck at 0", { energyMillijoules: 0 }),
    fault("unwritten utilization", { unwritten: "nvmlDeviceGetUtilizationRates" }),
    fault("unwritten process list", { unwritten: "nvmlDeviceGetComputeRunningProcesses_v3" }),
    lasting("blank lanes", { touches: [`gpu${gpu} lanes`, "dcgm", ...DCGM_LANES] }, ({ devices }, on) =>
      toggle(devices.twists.withoutLanes, gpu, on),
    ),
    sudden("XID", [], ({ devices }) => devices.raiseXid(gpu, 79)),
  ];
}

function driverFaults(): Fault[] {
  const touches = [...GPUS.flatMap(aroundGpu), "allocations"];
  const well = { ...NO_FAULT, ...REALISTIC, initError: undefined, banner: undefined };
  const fault = (name: string, change: SimulatedDriver, blinds?: string[]) =>
    lasting(name, { touches, blinds }, ({ devices: { nvml } }, on) => {
      nvml.setDriver(on ? change : well);
      if (change.banner && on) nvml.reloadDriver();
    });
  const all = GPUS.flatMap(readingsOfGpu);
  return [
    fault("hang", { fault: "hang" }, all),
    fault("segfault", { fault: "segfault" }, all),
    fault("slow", { latencyMs: { default: 10 } }),
    fault("slow start", { initMs: 6000 }),
    fault("stuck on the global lock", { fault: "block", holdsLock: true }, all),
    fault("unloaded", { initError: DRIVER_NOT_LOADED }, all),
    fault("version mismatch", { initError: VERSION_MISMATCH }, all),
    fault("hang in events", { fault: "hang", faultIn: "nvmlEventSetWait_v2" }),
    fault("reload", { banner: "WARNING: the library prints this on stdout" }),
    lasting("reload in another order", { touches }, ({ devices }, on) =>
      devices.reloadWith(on ? GPUS.toReversed() : GPUS),
    ),
    lasting("reload without a GPU", { touches, blinds: readingsOfGpu(2) }, ({ devices }, on) =>
      devices.reloadWith(on ? GPUS.toSpliced(2, 1) : GPUS),
    ),
    lasting("MIG instance removed", { touches: [`gpu${MIG_GPU} lanes`] }, ({ devices }, on) => {
      devices.twists.fewerInstances = on;
    }),
  ];
}

function dcgmFaults(gpu: number): Fault[] {
  const touches = [...DCGM_LANES, "dcgm"];
  const blinds = [`gpu${gpu} lanes`];
  const fault = (name: string, change: DcgmEngine, restarts = false) =>
    lasting(name, { touches, blinds: name === "slow" ? [] : DCGM_LANES }, ({ devices: { dcgm } }, on) => {
      dcgm.setEngine(on ? change : { ...HEALTHY, firstValueMs: 0 });
      if (restarts && on) dcgm.restartHostEngine();
    });
  return [
    ...Object.entries(DCGM_FAULTS).map(([name, change]) => fault(name, change)),
    fault("no permission", { noPermission: true }, true),
    fault("profiler in use", { profilerInUse: true }, true),
    fault("no first values", { firstValueMs: 3_600_000 }, true),
    sudden("host engine restart", touches, ({ devices }) => devices.dcgm.restartHostEngine()),
    lasting("GPU lost", { touches, blinds }, ({ devices }, on) => devices.dcgm.set(gpu, { lost: on })),
    lasting("old values", { touches, blinds }, ({ devices }, on) => toggle(devices.twists.frozenInDcgm, gpu, on)),
  ];
}

function childFaults(): Fault[] {
  const children: [string, RegExp, string[]][] = [
    ["NVML", /nvidia\/nvml\//, []],
    ["DCGM", /nvidia\/dcgm\//, [...DCGM_LANES, "dcgm"]],
  ];
  const signal = (name: string, pattern: RegExp, touches: string[], which: NodeJS.Signals) =>
    sudden(`${name} process gets ${which}`, touches, ({ agent }) => agent.signalChildren(pattern, which));
  return [
    ...children.flatMap((child) => [signal(...child, "SIGKILL"), signal(...child, "SIGSTOP")]),
    signal("guard", /accelens-guard/, [], "SIGKILL"),
  ];
}

function toolFaults(vendor: "rebellions" | "furiosa", prefix: string, subcommands: string[] = []): Fault[] {
  const devices = NPUS.map((npu) => `${prefix}${npu}`);
  const touches = [...devices, vendor];
  const fault = (kind: (typeof TOOL_FAULTS)[number], only = "") => {
    const parts = kind === "warning" ? { touches: [vendor] } : { touches, blinds: only ? [] : devices };
    return lasting(only ? `${kind} in ${only}` : kind, parts, (rig, on) =>
      rig.devices[vendor].fault(on ? kind : undefined, only),
    );
  };
  return [...TOOL_FAULTS.map((kind) => fault(kind)), ...subcommands.map((only) => fault("hang", only))];
}

function engineFaults(engine: number): Fault[] {
  const blinds = [`engine${engine}`];
  const parts = { touches: [...blinds, "endpoints"], blinds };
  return [
    ...Object.keys(ENGINE_FAULTS).map((kind) =>
      lasting(kind, kind === "garble" ? { touches: [] } : parts, ({ engines }, on) =>
        engines.setFault(engine, on ? kind : "none"),
      ),
    ),
    sudden("counter reset", parts.touches, ({ engines }) => engines.resetCounters(engine)),
    lasting("killed and started again", parts, ({ engines }, on) =>
      on ? engines.kill(engine) : engines.start(engine),
    ),
  ];
}

function kubeletFaults(): Fault[] {
  const touches = ["allocations", "kubelet"];
  return [
    ...KUBELET_FAULTS.map((kind) =>
      lasting(kind, { touches: kind === "large" ? [] : touches }, ({ cluster }, on) => {
        cluster.kubelet.fault = on ? kind : undefined;
      }),
    ),
    lasting("restart", { touches }, ({ cluster: { kubelet } }, on) => (on ? kubelet.stop() : kubelet.start())),
  ];
}

function apiFaults(): Fault[] {
  const touches = ["pods"];
  const refusal = (status: number) =>
    lasting(`HTTP ${status}`, { touches }, ({ cluster: { api } }, on) => {
      api.refusal = on ? status : undefined;
      if (on) api.dropWatches();
    });
  return [
    ...[403, 500].map(refusal),
    sudden("expired watch", touches, ({ cluster }) => cluster.api.send("ERROR", { code: 410 })),
    sudden("garbled watch", touches, ({ cluster }) => cluster.api.write('{"type": ADDED\n')),
  ];
}

function clockFaults(): Fault[] {
  const jumps = { "a minute back": -60, "a day back": -86_400, "an hour ahead": 3600, "a year ahead": 365 * 86_400 };
  return Object.entries(jumps).map(([name, seconds]) =>
    lasting(name, { touches: [] }, ({ agent }, on) => agent.shiftClock(on ? seconds : 0)),
  );
}

const stderrFaults = (): Fault[] => [
  { name: "full", touches: [], inject: ({ agent }) => agent.stderr.fill() },
  { name: "closed", touches: [], inject: ({ agent }) => agent.stderr.close() },
];

const descriptorFaults = (): Fault[] =>
  [0, 1, 4].map((spare) => ({ name: `${spare} left`, touches: EVERYTHING, inject: (rig) => rig.starve(spare) }));

const scraperFaults = (): Fault[] => [
  sudden("500 at once", [], (rig) => rig.crowd(500)),
  { name: "slow readers", touches: [], inject: ({ agent }) => slowReaders(agent.address) },
];

function nodeHealthFaults(): Fault[] {
  const log = ["kernel-log"];
  return [
    sudden("log flood", [], ({ nodeHealth }) => nodeHealth.flood()),
    sudden("log rotation", log, ({ nodeHealth }) => nodeHealth.rotate()),
    sudden("log cut", log, ({ nodeHealth }) => nodeHealth.cut()),
    lasting("log removed", { touches: log, blinds: log }, ({ nodeHealth }, on) => nodeHealth.hideLog(on)),
    sudden("state damaged", [], ({ nodeHealth }) => nodeHealth.damageState()),
    lasting("state not writable", { touches: ["state"] }, ({ nodeHealth }, on) => nodeHealth.blockState(on)),
    lasting("port down", { touches: ["port"] }, ({ nodeHealth }, on) =>
      nodeHealth.setPortState(on ? "1: DOWN" : "4: ACTIVE"),
    ),
  ];
}

export const TRACKS: Track[] = [
  { name: "GPU", pauseMs: 14_000, targets: GPUS.slice(0, 4), faults: gpuFaults },
  { name: "GPU", pauseMs: 14_000, targets: GPUS.slice(4), faults: gpuFaults },
  { name: "driver", pauseMs: 50_000, faults: driverFaults },
  { name: "DCGM", pauseMs: 35_000, targets: DCGM_GPUS, faults: dcgmFaults },
  { name: "child", pauseMs: 25_000, faults: childFaults },
  { name: "rbln-smi", pauseMs: 25_000, faults: () => toolFaults("rebellions", "rbln") },
  { name: "furiosa-smi", pauseMs: 25_000, faults: () => toolFaults("furiosa", "npu", ["status", "ps"]) },
  { name: "engine", pauseMs: 12_000, targets: [...ENGINES.keys()], faults: engineFaults },
  { name: "kubelet", pauseMs: 30_000, faults: kubeletFaults },
  { name: "API server", pauseMs: 40_000, faults: apiFaults },
  { name: "wall clock", pauseMs: 20_000, faults: clockFaults },
  { name: "stderr", pauseMs: 20_000, faults: stderrFaults },
  { name: "descriptors", pauseMs: 120_000, faults: descriptorFaults },
  { name: "scrapers", pauseMs: 45_000, faults: scraperFaults },
  { name: "node health", pauseMs: 12_000, faults: nodeHealthFaults },
];
