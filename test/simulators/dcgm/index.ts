import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../support/processes.ts";
import { installSimulator, writeScenario } from "../build.ts";
import { uuidOf } from "../nvml/index.ts";

// biome-ignore format: a table
const FIELD_IDS = {
  graphics: 1001, sm: 1002, occupancy: 1003, tensor: 1004, dram: 1005, fp64: 1006, fp32: 1007, fp16: 1008,
  pcieTx: 1009, pcieRx: 1010, nvlinkTx: 1011, nvlinkRx: 1012, int: 1016,
};

/** Ratios from 0 to 1 and bytes per second, or one of DCGM's blanks. */
export type DcgmValues = Partial<
  Record<keyof typeof FIELD_IDS, number | "NaN" | "blank" | "notFound" | "notSupported" | "noPermission">
>;

const IDLE: DcgmValues = Object.fromEntries(Object.keys(FIELD_IDS).map((name) => [name, 0]));

export interface DcgmGpu {
  /** That of the NVML simulator's GPU in the same place, when left out. */
  uuid?: string;
  /** GPUs of different models cannot be watched in one group. */
  model?: string;
  /** Without them the profiling module does not load. */
  metricGroups?: { major: number; fields: number[] }[];
  values?: DcgmValues;
  /** MIG instances, by NVML's GPU instance id. */
  instances?: Record<number, DcgmValues>;
  /** How old its values' timestamps are. */
  ageMs?: number;
  lost?: boolean;
}

export interface DcgmEngine {
  /** Where a host engine listens, such as `LOCAL_HOST`. Without one, only the embedded engine works. */
  hostEngine?: string;
  fault?: "hang" | "segfault";
  /** Every call takes this long. */
  delayMs?: number;
  /** Limits `fault` and `delayMs` to one function, such as `dcgmWatchFields`. */
  faultIn?: string;
  /** Return codes by function. */
  errors?: Record<string, number>;
  /** A watch fails as it does without CAP_SYS_ADMIN. */
  noPermission?: boolean;
  /** A watch fails as it does while Nsight runs. */
  profilerInUse?: boolean;
  /** As after `dcgmi profile --pause`: every value is blank. */
  paused?: boolean;
  /** Metric groups with the same major id cannot be watched together. */
  singlePass?: boolean;
  /** Time from a watch to its first value. */
  firstValueMs?: number;
}

export const LOCAL_HOST = "127.0.0.1:5555";

const groups = (...lists: [number, ...number[]][]) => lists.map(([major, ...fields]) => ({ major, fields }));

export const DCGM_MODELS = {
  t4: {
    model: "t4",
    metricGroups: groups([0, 1006], [0, 1002, 1003, 1004, 1007], [0, 1008], [1, 1005], [2, 1009, 1010], [3, 1001]),
  },
  a100: {
    model: "a100",
    metricGroups: groups(
      [0, 1002, 1003, 1004, 1006, 1007, 1008, 1016],
      [1, 1005],
      [2, 1009, 1010],
      [3, 1001],
      [4, 1011, 1012],
    ),
  },
  /** Listed, with no profiling. */
  other: { model: "other" },
} satisfies Record<string, DcgmGpu>;

/** Faults that reach a running agent, for `setEngine`. `HEALTHY` undoes any of them. */
export const DCGM_FAULTS = {
  hang: { fault: "hang" },
  segfault: { fault: "segfault" },
  slow: { delayMs: 700 }, // Within the deadline, so lanes go on.
  paused: { paused: true },
  error: { errors: { dcgmEntitiesGetLatestValues: -3 } },
  disconnected: { errors: { dcgmEntitiesGetLatestValues: -21 } },
} satisfies Record<string, DcgmEngine>;

export const HEALTHY: DcgmEngine = {
  fault: undefined,
  faultIn: undefined,
  delayMs: undefined,
  errors: undefined,
  noPermission: false,
  profilerInUse: false,
  paused: false,
};

function byFieldId(values: DcgmValues | undefined) {
  return Object.fromEntries(Object.entries({ ...IDLE, ...values }).map(([name, value]) => [FIELD_IDS[name], value]));
}

/**
 * A simulated libdcgm in a folder of its own, for the GPUs of `simulateNvml` in the same order. DCGM's own ids run the
 * other way. Pass `args` to a command, or put `folder` in `LD_LIBRARY_PATH`. It opens no socket.
 */
export function simulateDcgm(
  models: (keyof typeof DCGM_MODELS | DcgmGpu)[],
  {
    major = 4,
    without = [],
    ...chosen
  }: DcgmEngine & { major?: 3 | 4 /** Symbols that it lacks. */; without?: string[] } = {},
) {
  const folder = scratch();
  const library = join(folder, `libdcgm.so.${major}`);
  const engine = { journal: join(folder, "journal"), hostRun: 1, ...chosen };
  const gpus: DcgmGpu[] = models.map((model, index) => ({
    uuid: uuidOf(index),
    ...(typeof model === "string" ? DCGM_MODELS[model] : model),
  }));

  const write = () => {
    const described = gpus.map(({ values, instances = {}, ...gpu }) => ({
      ...gpu,
      values: byFieldId(values),
      instances: Object.entries(instances).map(([id, own]) => ({ id: Number(id), values: byFieldId(own) })),
    }));
    writeScenario(folder, { ...engine, gpus: described.reverse() });
  };
  /** What the library was asked to do so far, by any process: `init`, `embed`, `+group`, `-group`, … */
  const journal = () => (existsSync(engine.journal) ? readFileSync(engine.journal, "utf8").trim().split("\n") : []);
  const count = (entry: string) => journal().filter((line) => line === entry).length;

  write();
  installSimulator("dcgm", library, [`-DMAJOR=${major}`, ...without.map((name) => `-D${name}=hidden_${name}`)]);
  return {
    folder,
    library,
    args: ["--dcgm-library", library],
    journal,
    count,
    /** Groups, field groups and watches that were made and not removed. */
    leftovers: () => ["group", "fields", "watch"].filter((kind) => count(`+${kind}`) !== count(`-${kind}`)),
    /** Changes one GPU. `values` are merged, and everything else is replaced. */
    set(index: number, change: DcgmGpu) {
      gpus[index] = { ...gpus[index], ...change, values: { ...gpus[index].values, ...change.values } };
      write();
    },
    setEngine(change: DcgmEngine) {
      Object.assign(engine, change);
      write();
    },
    /** Open connections fail from now on. */
    restartHostEngine() {
      engine.hostRun += 1;
      write();
    },
  };
}

export type DcgmSimulator = ReturnType<typeof simulateDcgm>;
