import { messageOf } from "../../../../../common/errors.ts";
import { NVML } from "../../../../../native-bindings/nvml/constants.ts";
import { XidEvents } from "../../../../../native-bindings/nvml/events.ts";
import { NvmlLibrary } from "../../../../../native-bindings/nvml/library.ts";
import type { Parent } from "../../../../access/driver/child.ts";
import type { DriverFacts, GpuFault, GpuReading, LibraryFault, Notice, Reply, Request } from "../messages.ts";
import { LIMITS, STEP, stepOf } from "../messages.ts";
import { GPM_WINDOW_MS } from "./gpm.ts";
import { Gpu } from "./gpu.ts";
import { GpuTrouble } from "./health.ts";
import { migSlotsOf } from "./mig.ts";
import { now, sleep } from "./time.ts";

const MAX_EVENTS_PER_SAMPLE = 1000;
const COUNT_EVERY_MS = 2500;
/** The first lookup of a GPU starts it up, which takes seconds where persistence mode is off. */
const ATTACH_PATIENCE_MS = 10_000;
/** The share of an interval that the blocking PCIe calls may take, and the most that they ever do. */
const PCIE_SHARE = 0.4;
const PCIE_BUDGET_MS = 2000;

/** Opens the first library that works. If none does, the first one's fault is the one to report. */
export function openSession({ libraries, initPatienceMs }: Request, parent: Parent<Notice>): Session | LibraryFault {
  const faults: LibraryFault[] = [];
  for (const path of libraries) {
    parent.announce(STEP.starting, initPatienceMs);
    let library: NvmlLibrary;
    try {
      library = new NvmlLibrary(path);
    } catch (error) {
      faults.push({ library: path, loaderMessage: messageOf(error) });
      continue;
    }
    const code = library.function("nvmlInit_v2")();
    if (code === NVML.SUCCESS) return new Session(library, path, parent);
    faults.push({ library: path, code, libraryVersion: library.version("nvmlSystemGetNVMLVersion") });
  }
  return faults.find(({ code }) => code !== undefined) ?? faults[0] ?? { library: "" };
}

/** An initialised library and the GPUs that it has been asked about. */
export class Session {
  readonly #library: NvmlLibrary;
  readonly #parent: Parent<Notice>;
  readonly #events: XidEvents;
  readonly #gpus = new Map<number, Gpu>();
  #driver: DriverFacts;
  #countedAt = Number.NEGATIVE_INFINITY;
  /** Those that the last request read without trouble. */
  #current: Gpu[] = [];
  #intervalMs = 0;

  constructor(library: NvmlLibrary, path: string, parent: Parent<Notice>) {
    this.#library = library;
    this.#parent = parent;
    this.#events = new XidEvents(library);
    const driverVersion = library.version("nvmlSystemGetDriverVersion");
    this.#driver = { library: path, count: -1, driverVersion, cudaVersion: library.cudaVersion() };
  }

  read({ only, except, events, intervalMs }: Request): Reply {
    this.#intervalMs = intervalMs;
    this.#current = [];
    // Events come first: the XID that explains a hang must be out before the hang.
    if (events) this.#collectXids();
    const fault = now() - this.#countedAt >= COUNT_EVERY_MS ? this.#count() : undefined;
    if (fault) return { fault };

    const wanted: number[] = [];
    for (let index = 0; index < this.#driver.count; index++) {
      if (only ? only.includes(index) : !except?.includes(index)) wanted.push(index);
    }
    const faults: GpuFault[] = [];
    const attached = wanted.filter((index) => this.#gpus.has(index) || this.#attach(index, faults));
    // One pause gives every new GPU its first GPM window, so lanes are there from the first reading.
    if (attached.some((index) => this.#gpus.get(index)?.awaitsFirstWindow)) sleep(GPM_WINDOW_MS);
    const readings: GpuReading[] = [];
    const beganAt: number[] = [];
    for (const index of attached) {
      const gpu = this.#gpus.get(index);
      beganAt[index] = now();
      if (gpu && this.#attempt(index, faults, () => readings.push(gpu.read()))) this.#current.push(gpu);
    }
    // When the driver itself has gone, no GPU is to blame.
    const cause = faults.length > 0 ? this.#count() : undefined;
    const end = now();
    for (const reading of readings) reading.ageMs = Math.round(end - (beganAt[reading.index] ?? end));
    return cause ? { fault: cause } : { gpus: [...readings, ...faults] };
  }

  /** Each GPU blocks for 40 ms, so those that have waited longest go first, for part of an interval. */
  measurePcie(): void {
    const end = now() + Math.min(this.#intervalMs * PCIE_SHARE, PCIE_BUDGET_MS);
    const due = this.#current.filter((gpu) => gpu.pcie.isDue).sort((a, b) => a.pcie.measuredAt - b.pcie.measuredAt);
    // Trouble is left for the next reading to find.
    for (const gpu of due) if (now() < end) this.#attempt(gpu.identity.index, [], () => gpu.pcie.measure());
  }

  close(): void {
    for (const gpu of this.#gpus.values()) gpu.free();
    this.#events.free();
    this.#library.function("nvmlShutdown")();
  }

  #count(): LibraryFault | undefined {
    this.#parent.announce(STEP.counting);
    const { code, count: all } = this.#library.deviceCount();
    if (code !== NVML.SUCCESS) return { library: this.#driver.library, code };
    this.#countedAt = now();
    const count = Math.min(all, LIMITS.gpus);
    if (all > count) this.#parent.notify({ kind: "passed", limit: "gpus" });
    if (count !== this.#driver.count) {
      this.#driver = { ...this.#driver, count };
      this.#parent.notify({ kind: "driver", driver: this.#driver });
    }
    return undefined;
  }

  #attach(index: number, faults: GpuFault[]): boolean {
    return this.#attempt(index, faults, () => {
      this.#parent.announce(stepOf(index), ATTACH_PATIENCE_MS);
      const { code, handle } = this.#library.deviceHandle(index);
      if (code !== NVML.SUCCESS) throw new GpuTrouble(code);
      this.#parent.announce(stepOf(index));
      const gpu = new Gpu(this.#library, handle, index, this.#driver);
      this.#parent.notify({ kind: "identity", identity: gpu.identity });
      this.#gpus.set(index, gpu);
      if (this.#events.watch(gpu.device)) this.#parent.notify({ kind: "watching", uuid: gpu.identity.uuid });
      gpu.prepare();
      if (migSlotsOf(gpu.device) > LIMITS.migDevices) this.#parent.notify({ kind: "passed", limit: "migDevices" });
    });
  }

  #attempt(index: number, faults: GpuFault[], action: () => void): boolean {
    this.#parent.announce(stepOf(index));
    try {
      action();
      return true;
    } catch (error) {
      if (!(error instanceof GpuTrouble)) throw error;
      faults.push({ index, code: error.code });
      return false;
    }
  }

  #collectXids(): void {
    this.#parent.announce(STEP.events);
    const counts = new Map<bigint, Record<string, number>>();
    for (let taken = 0; taken < MAX_EVENTS_PER_SAMPLE; taken++) {
      const event = this.#events.next();
      if (!event) break;
      if (event.xid === undefined) continue;
      const own = counts.get(event.handle) ?? {};
      own[event.xid] = (own[event.xid] ?? 0) + 1;
      counts.set(event.handle, own);
    }
    if (counts.size === 0) return;
    for (const { device, identity } of this.#gpus.values()) {
      const own = counts.get(device.handle);
      if (own) this.#parent.notify({ kind: "xids", uuid: identity.uuid, counts: own });
    }
  }
}
