// What the NVML simulator can be told. A reading that is left out, or set to `undefined`, is "not supported".
// Units are those of nvidia-smi: percent, MiB, watts, °C and MHz.

export interface SimulatedProcess {
  pid: number;
  /** Left out, the driver answers 2^64-1, as on WSL. */
  memoryMiB?: number;
  smPercent?: number;
  encoderPercent?: number;
  decoderPercent?: number;
  /** The lists that it is in; `compute` when left out. */
  kind?: "compute" | "graphics" | "mps" | "compute+graphics";
}

export type SimulatedLanes = Partial<
  Record<"graphics" | "sm" | "occupancy" | "tensor" | "fp16" | "fp32" | "fp64" | "int" | "dram", number | "NaN">
>;

/** One compute instance. Those with the same `gpuInstance` share its memory and lanes. */
export interface SimulatedMigDevice {
  gpuInstance: number;
  computeInstance?: number;
  /** `1g.10gb`, or `1c.3g.40gb` for a part of a GPU instance. */
  profile: string;
  totalMiB: number;
  usedMiB: number;
  smCount: number;
  uuid?: string;
  lanes?: SimulatedLanes;
  decoderPercent?: number;
  processes?: SimulatedProcess[];
}

export interface Faults {
  /** A call that meets `hang` never returns. One that meets `block` returns when the fault is taken away. */
  fault?: "hang" | "block" | "lost" | "segfault";
  /** The call holds the driver's global lock during its fault or delay, so all other calls of all processes wait. */
  holdsLock?: boolean;
  /** This function answers SUCCESS and writes nothing. */
  unwritten?: string;
  /** Every call takes this long. */
  delayMs?: number;
  /** Limits `fault` and `delayMs` to one function, such as `nvmlDeviceGetHandleByIndex_v2`. */
  faultIn?: string;
  /** Return codes by function. */
  errors?: Record<string, number>;
}

type Counts = { corrected: number; uncorrected: number };
type Readings = Record<
  | ("minor" | "pciId" | "architecture" | "virtualization" | "totalMiB" | "reservedMiB" | "usedMiB")
  | `${"utilization" | "memory" | "encoder" | "decoder" | "jpeg" | "ofa" | "fan"}Percent`
  | ("powerWatts" | "powerLimitWatts" | "performanceState" | "throttleMask" | "temperature")
  | `${"memory" | "slowdown" | "shutdown" | "max"}Temperature`
  | `${"sm" | "memory" | "video" | "maxSm" | "maxMemory"}MHz`
  | `pcie${"Generation" | "MaxGeneration" | "Width" | "MaxWidth" | "Replays" | "TxMiBps" | "RxMiBps"}`
  | `encoder${"Sessions" | "Fps" | "LatencyUs"}`,
  number
>;
type NvLink = Record<
  | "generation"
  | "links"
  | "up"
  | "txMiBps"
  | "rxMiBps"
  | `${"crcFlit" | "crcData" | "replay" | "recovery" | "ecc"}Errors`,
  number
>;

export interface SimulatedGpu extends Partial<Readings>, Faults {
  /** Return codes by field id, for `nvmlDeviceGetFieldValues`. */
  fieldErrors?: Record<number, number>;
  /** What the energy counter answers, in place of the true total. */
  energyMillijoules?: number;
  /** What the power sensor answers, in place of `powerWatts`, by which the energy goes on growing. */
  sensorWatts?: number;
  /** 0 is none, 1 a reset, 2 a reboot. Without it, the GPU also lacks the events that came with driver 570. */
  recoveryAction?: number;
  /** As in `nvmlGpuFabricInfo_v3_t`. State 3 is "completed". */
  fabric?: { state: number; status?: number; clique?: number; healthMask?: number; summary?: number };
  c2c?: boolean;
  /** What only dcgm-exporter's names show; extras.c has the keys. */
  extras?: Record<string, number | string>;
  name?: string;
  uuid?: string;
  busId?: string;
  serial?: string;
  vbios?: string;
  /** Without it there is no energy counter. With it, energy grows by `powerWatts` each second. */
  hasEnergy?: boolean;
  gpm?: boolean;
  lanes?: SimulatedLanes;
  nvlink?: Partial<NvLink> & {
    /** Links that are down or asleep, although they are among the first `up`. */
    down?: number[];
    asleep?: number[];
    /** By link, then by a kind in nvlink.c. Up to NVLink 4 they are added to the totals above. */
    linkErrors?: Record<number, Record<string, number>>;
  };
  ecc?: Counts;
  lifetimeEcc?: Counts;
  remappedRows?: Counts & { pending?: boolean; failed?: boolean };
  retiredPages?: Counts & { pending: boolean };
  migCapable?: boolean;
  /** Turns MIG on. Up to seven slots; `null` is an empty one. */
  mig?: (SimulatedMigDevice | null)[];
  processes?: SimulatedProcess[];
  /** Those raised so far. Without it, events are not supported. */
  xids?: number[];
}

const NONE = { corrected: 0, uncorrected: 0 };
const IDLE_LANES = { graphics: 0, sm: 0, occupancy: 0, tensor: 0, fp16: 0, fp32: 0, fp64: 0, int: 0, dram: 0 };
const NO_LINK_ERRORS = { crcFlitErrors: 0, crcDataErrors: 0, replayErrors: 0, recoveryErrors: 0, eccErrors: 0 };

const idle: SimulatedGpu = {
  hasEnergy: true,
  xids: [],
  virtualization: 0,
  recoveryAction: 0,
  performanceState: 0,
  throttleMask: 0,
  usedMiB: 0,
  utilizationPercent: 0,
  memoryPercent: 0,
  encoderPercent: 0,
  decoderPercent: 0,
  encoderSessions: 0,
  encoderFps: 0,
  encoderLatencyUs: 0,
};
const pcie = (generation: number, width = 16): SimulatedGpu => ({
  pcieGeneration: generation,
  pcieMaxGeneration: generation,
  pcieWidth: width,
  pcieMaxWidth: 16,
  pcieReplays: 0,
  pcieTxMiBps: 1,
  pcieRxMiBps: 2,
});
const datacenter: SimulatedGpu = { ...idle, serial: "1650000000000", ecc: NONE, lifetimeEcc: NONE };

const h100: SimulatedGpu = {
  ...datacenter,
  ...pcie(5),
  name: "NVIDIA H100 80GB HBM3",
  pciId: 0x233010de,
  architecture: 9,
  vbios: "96.00.99.00.01",
  totalMiB: 81559,
  reservedMiB: 479,
  powerWatts: 70,
  powerLimitWatts: 700,
  temperature: 41,
  memoryTemperature: 48,
  smMHz: 345,
  memoryMHz: 2619,
  videoMHz: 765,
  maxSmMHz: 1980,
  maxMemoryMHz: 2619,
  jpegPercent: 0,
  ofaPercent: 0,
  remappedRows: NONE,
  migCapable: true,
  gpm: true,
  lanes: IDLE_LANES,
  c2c: false,
  fabric: { state: 3 },
  nvlink: { generation: 4, links: 18, up: 18, txMiBps: 0, rxMiBps: 0, ...NO_LINK_ERRORS },
};

const a100: SimulatedGpu = {
  ...datacenter,
  ...pcie(4),
  name: "NVIDIA A100-SXM4-80GB",
  pciId: 0x20b210de,
  architecture: 7,
  vbios: "92.00.36.00.02",
  totalMiB: 81920,
  reservedMiB: 869,
  powerWatts: 67,
  powerLimitWatts: 500,
  temperature: 27,
  memoryTemperature: 44,
  slowdownTemperature: 89,
  shutdownTemperature: 92,
  smMHz: 1275,
  memoryMHz: 1593,
  videoMHz: 1155,
  maxSmMHz: 1410,
  maxMemoryMHz: 1593,
  jpegPercent: 0,
  ofaPercent: 0,
  remappedRows: NONE,
  migCapable: true,
  nvlink: { generation: 3, links: 12, up: 12, txMiBps: 0, rxMiBps: 0, ...NO_LINK_ERRORS },
};

/** NVLink 5 has none of the older error counters. The figures are those of an H100, where no capture gives others. */
const b200: SimulatedGpu = {
  ...h100,
  name: "NVIDIA B200",
  pciId: 0x290110de,
  architecture: 10,
  totalMiB: 183359,
  powerLimitWatts: 1000,
  nvlink: { generation: 5, links: 18, up: 18, txMiBps: 0, rxMiBps: 0 },
};

/** No fault in any of the four pairs of bits, and "well configured". */
const HEALTHY_FABRIC_MASK = 0x1aa;

export function migDevice(gpuInstance: number, fields: Partial<SimulatedMigDevice> = {}): SimulatedMigDevice {
  return { gpuInstance, profile: "1g.10gb", totalMiB: 9984, usedMiB: 12, smCount: 16, lanes: IDLE_LANES, ...fields };
}

/** Idle GPUs, with the figures that real ones report. */
export const MODELS = {
  h100,
  h100Mig: {
    ...h100,
    nvlink: undefined,
    mig: [
      migDevice(2, { profile: "3g.40gb", totalMiB: 40448, smCount: 60 }),
      migDevice(3, { profile: "2g.20gb", totalMiB: 20096, smCount: 32 }),
      null,
      migDevice(9),
      migDevice(10),
    ],
  },
  b200,
  gb200: {
    ...b200,
    ...pcie(4, 1),
    name: "NVIDIA GB200",
    pciId: 0x294110de,
    powerLimitWatts: 1200,
    c2c: true,
    fabric: { state: 3, clique: 32766, healthMask: HEALTHY_FABRIC_MASK, summary: 1 },
  },
  a100,
  a100Mig: {
    ...a100,
    nvlink: undefined,
    mig: [3, 4, 5, 6].map((id) => migDevice(id, { profile: "1g.20gb", totalMiB: 19968, smCount: 14 })),
  },
  t4: {
    ...datacenter,
    ...pcie(3, 8),
    name: "Tesla T4",
    pciId: 0x1eb810de,
    architecture: 6,
    vbios: "90.04.84.00.06",
    totalMiB: 15360,
    reservedMiB: 388,
    powerWatts: 27,
    powerLimitWatts: 70,
    temperature: 40,
    slowdownTemperature: 93,
    shutdownTemperature: 96,
    smMHz: 585,
    memoryMHz: 5000,
    videoMHz: 810,
    maxSmMHz: 1590,
    maxMemoryMHz: 5001,
    retiredPages: { ...NONE, pending: false },
  },
  geforce: {
    ...idle,
    ...pcie(4),
    name: "NVIDIA GeForce RTX 4080 SUPER",
    pciId: 0x270210de,
    architecture: 8,
    vbios: "95.03.44.00.01",
    totalMiB: 16376,
    reservedMiB: 434,
    powerWatts: 26,
    powerLimitWatts: 320,
    temperature: 43,
    slowdownTemperature: 96,
    shutdownTemperature: 101,
    fanPercent: 0,
    smMHz: 210,
    memoryMHz: 405,
    videoMHz: 1185,
    maxSmMHz: 3165,
    maxMemoryMHz: 11501,
    jpegPercent: 0,
    ofaPercent: 0,
    pcieGeneration: 1,
    performanceState: 8,
    throttleMask: 1,
  },
  gb10: {
    ...idle,
    name: "NVIDIA GB10",
    busId: "0000000F:01:00.0",
    pciId: 0x2e1210de,
    architecture: 10,
    powerWatts: 5,
    temperature: 35,
    memoryTemperature: 0,
    smMHz: 208,
    pcieGeneration: 1,
    pcieWidth: 1,
  },
} satisfies Record<string, SimulatedGpu>;

export type Model = keyof typeof MODELS;
