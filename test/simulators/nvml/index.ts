import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../support/processes.ts";
import { installSimulator, writeScenario } from "../build.ts";
import { type Faults, MODELS, type Model, type SimulatedGpu } from "./models.ts";
import { kernelLogWriter, type XidOwner, xidManner } from "./xids.ts";

export * from "./latencies.ts";
export * from "./models.ts";

export const DRIVER_NOT_LOADED = 9;
export const VERSION_MISMATCH = 18;

export interface SimulatedDriver extends Faults {
  driverVersion?: string;
  /** 12040 is 12.4. */
  cudaVersion?: number;
  /** What `nvmlInit` and every later call return. */
  initError?: number;
  /** How long each function holds the global lock, in milliseconds; `default` is for those not named. */
  latencyMs?: Record<string, number>;
  /** How long `nvmlInit` takes on top of that. */
  initMs?: number;
  /** Printed on stdout by `nvmlInit`. */
  banner?: string;
}

interface Options extends SimulatedDriver {
  /** Only the symbols of driver 470. */
  oldDriver?: boolean;
  /** With `false` the library is missing until `install` is called. */
  installed?: boolean;
  /** A file to which XIDs are appended as records of /dev/kmsg. */
  kernelLog?: string;
}

interface Total {
  base: number;
  rate: number;
  since: number;
}

/** The table of manners.c: a name, a count of calls and a count of nanoseconds in each row. */
const TALLY = { file: "calls", rows: 256, rowBytes: 80, nameBytes: 64 };

function readTally(folder: string) {
  const bytes = readFileSync(join(folder, TALLY.file));
  const byFunction: Record<string, { calls: number; seconds: number }> = {};
  const total = { calls: 0, seconds: 0 };
  for (let at = 0; at < bytes.length; at += TALLY.rowBytes) {
    const [name] = bytes.toString("latin1", at, at + TALLY.nameBytes).split("\0");
    if (!name) continue;
    const calls = Number(bytes.readBigUInt64LE(at + TALLY.nameBytes));
    const seconds = Number(bytes.readBigUInt64LE(at + TALLY.nameBytes + 8)) / 1e9;
    byFunction[name] = { calls, seconds };
    total.calls += calls;
    total.seconds += seconds;
  }
  return { ...total, byFunction };
}

export function uuidOf(index: number) {
  return `GPU-5e1a7ed0-0000-4000-8000-${String(index).padStart(12, "0")}`;
}

function identified(model: Model | SimulatedGpu, index: number): SimulatedGpu {
  const busId = `00000000:${(0x18 + index).toString(16).toUpperCase()}:00.0`;
  return { uuid: uuidOf(index), busId, minor: index, ...(typeof model === "string" ? MODELS[model] : model) };
}

function migDevicesOf({ mig, name, uuid }: SimulatedGpu) {
  return mig?.map(
    (device, slot) =>
      device && {
        computeInstance: 0,
        name: `${name} MIG ${device.profile}`,
        uuid: `MIG-${slot}${uuid?.slice(5)}`,
        ...device,
      },
  );
}

/** Energy and the two NVLink totals, carried on from `before` at the GPU's present rates. */
function totalsOf({ hasEnergy, powerWatts, nvlink }: SimulatedGpu, before: (Total | undefined)[] = []) {
  const now = Number(process.hrtime.bigint()) / 1e9;
  const linkRates = [nvlink?.txMiBps, nvlink?.rxMiBps].map((rate) => rate && rate * 2 ** 20);
  return [hasEnergy ? powerWatts : undefined, ...linkRates].map((rate, which) => {
    const last = before[which];
    const base = last ? last.base + last.rate * (now - last.since) : 0;
    return rate === undefined ? undefined : { base, rate, since: now };
  });
}

/**
 * A simulated NVIDIA driver in a folder of its own. Pass `args` to a command, or put `folder` in `LD_LIBRARY_PATH`.
 * Changes reach a running process within 20 ms.
 */
export function simulateNvml(models: (Model | SimulatedGpu)[], options: Options = {}) {
  const { oldDriver, installed = true, kernelLog, ...chosen } = options;
  const folder = scratch();
  const library = join(folder, "libnvidia-ml.so.1");
  const versions = oldDriver
    ? { driverVersion: "470.256.02", cudaVersion: 11040 }
    : { driverVersion: "590.48.01", cudaVersion: 13010 };
  const driver = { loads: 1, ...versions, ...chosen };
  let gpus = models.map(identified);
  let totals: (Total | undefined)[][] = [];

  const write = () => {
    totals = gpus.map((gpu, index) => totalsOf(gpu, totals[index]));
    const described = gpus.map((gpu, index) => ({ ...gpu, mig: migDevicesOf(gpu), totals: totals[index] }));
    writeScenario(folder, { ...driver, gpus: described });
  };
  const install = () => installSimulator("nvml", library, oldDriver ? ["-DOLD_DRIVER"] : []);
  /** Changes one GPU or several. `lanes` and `nvlink` are merged, and everything else is replaced. */
  const set = (indexes: number | number[], change: SimulatedGpu) => {
    for (const index of [indexes].flat()) {
      const { lanes, nvlink } = gpus[index];
      gpus[index] = { ...gpus[index], ...change };
      if (change.lanes) gpus[index].lanes = { ...lanes, ...change.lanes };
      if (change.nvlink) gpus[index].nvlink = { ...nvlink, ...change.nvlink };
    }
    write();
  };

  const logXid = kernelLogWriter(kernelLog);
  const withEvents = (index: number, xids: number[]) => ({ xids: [...(gpus[index].xids ?? []), ...xids] });

  writeFileSync(join(folder, TALLY.file), Buffer.alloc(TALLY.rows * TALLY.rowBytes));
  write();
  if (installed) install();
  return {
    folder,
    library,
    args: ["--nvml-library", library],
    gpu: (index: number) => gpus[index],
    install,
    set,
    setDriver(change: SimulatedDriver) {
      Object.assign(driver, change);
      write();
    },
    /** All calls so far, of all processes, and the time that they were made to take. */
    usage: () => readTally(folder),
    /** Each XID arrives as an event and in the kernel log, and changes nothing else. */
    raiseXid(index: number, ...xids: number[]) {
      for (const xid of xids) logXid(gpus[index], xid);
      set(index, withEvents(index, xids));
    },
    /** The XID comes as it does from the real driver: the worst ones without an event, and with their consequences. */
    sufferXid(index: number, xid: number, owner?: XidOwner) {
      const { isEvent, change } = xidManner(xid);
      logXid(gpus[index], xid, owner, change.recoveryAction);
      set(index, { ...change, ...withEvents(index, isEvent ? [xid] : []) });
    },
    /** Open sessions fail until they start again, and totals restart from 0. The GPUs may be other ones afterwards. */
    reloadDriver(after?: (Model | SimulatedGpu)[]) {
      driver.loads += 1;
      gpus = after?.map(identified) ?? gpus;
      totals = [];
      write();
    },
  };
}

export type NvmlSimulator = ReturnType<typeof simulateNvml>;
