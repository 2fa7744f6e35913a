import { messageOf } from "../../../../../common/errors.ts";
import { NVML } from "../../../../../native-bindings/nvml/constants.ts";
import { FaultEvents } from "../../../../../native-bindings/nvml/events.ts";
import { NvmlLibrary } from "../../../../../native-bindings/nvml/library.ts";
import type { Parent } from "../../../../access/driver/child.ts";
import type { DriverFacts, GpuFault, LibraryFault, Notice, Reply, Request, RoundReport } from "../messages.ts";
import { LIMITS, probeStepOf, STEP, stepOf } from "../messages.ts";
import { GPM_WINDOW_MS } from "./gpm.ts";
import { Gpu } from "./gpu.ts";
import { migSlotsOf } from "./mig.ts";
import { Outbox } from "./outbox.ts";
import { Probes } from "./probes.ts";
import { now, sleep } from "./time.ts";
import { GpuTrouble } from "./trouble.ts";

const MAX_EVENTS_PER_SAMPLE = 1000;
const COUNT_EVERY_MS = 3500;
/** A step that takes longer is announced again after each call, so that slow calls are not taken for one that hangs. */
const HEARTBEAT_MS = 100;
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
    const code = library.call("nvmlInit_v2");
    if (code === NVML.SUCCESS) return new Session(library, path, parent);
    faults.push({ library: path, code, libraryVersion: library.version("nvmlSystemGetNVMLVersion") });
  }
  return faults.find(({ code }) => code !== undefined) ?? faults[0] ?? { library: "" };
}

/** An initialised library and the GPUs that it has been asked about. */
export class Session {
  readonly #library: NvmlLibrary;
  readonly #parent: Parent<Notice>;
  readonly #events: FaultEvents;
  readonly #gpus = new Map<number, Gpu>();
  readonly #probes = new Probes({
    begins: (gpu) => this.#announce(stepOf(gpu.identity.index)),
    lingers: (gpu, patienceMs) => {
      this.#announce(probeStepOf(gpu.identity.index), 2 * patienceMs);
      this.#outbox.send();
    },
  });
  readonly #outbox = new Outbox((readings) => this.#parent.notify({ kind: "readings", readings }));
  #driver: DriverFacts;
  #countedAt = Number.NEGATIVE_INFINITY;
  #step: { name: string; patienceMs?: number; at: number } = { name: STEP.starting, at: now() };
  /** Those that the last request read without trouble. */
  #current: Gpu[] = [];
  #intervalMs = 0;

  constructor(library: NvmlLibrary, path: string, parent: Parent<Notice>) {
    this.#library = library;
    this.#parent = parent;
    library.meter.onReturn = (at) => {
      if (at - this.#step.at >= HEARTBEAT_MS) this.#announce(this.#step.name, this.#step.patienceMs);
    };
    this.#events = new FaultEvents(library);
    const driverVersion = library.version("nvmlSystemGetDriverVersion");
    this.#driver = { library: path, count: -1, driverVersion, cudaVersion: library.cudaVersion() };
  }

  /** Reads the wanted GPUs one call at a time, and sends their readings as it goes. */
  async read(request: Request): Promise<Reply> {
    this.#intervalMs = request.intervalMs;
    this.#current = [];
    // Between two requests the process has announced that it does nothing.
    this.#step = { name: "", at: now() };
    const known = this.#wanted(request).flatMap((index) => this.#gpus.get(index) ?? []);
    // A GPU that is alone in its process holds up no other.
    const probed = request.probe && known.length > 1 ? known : [];
    await this.#probes.beginRound();
    // When no GPU answers, the driver itself is stuck, and any further call would block this thread too.
    if (probed.length > 0 && !(await this.#anyAnswers(probed))) return this.#report(request, []);

    // Events come first: the XID that explains a hang must be out before the hang.
    if (request.events) this.#collectEvents();
    const fault = now() - this.#countedAt >= COUNT_EVERY_MS ? this.#count() : undefined;
    if (fault) return { fault };

    const faults: GpuFault[] = [];
    const gpus = this.#wanted(request).flatMap(
      (index) => this.#gpus.get(index) ?? this.#attach(index, request, faults) ?? [],
    );
    // One pause gives every new GPU its first GPM window, so lanes are there from the first reading.
    if (gpus.some(({ lanes }) => lanes.awaitsFirstWindow)) sleep(GPM_WINDOW_MS);
    const isSteady = gpus.every(({ schedule }) => !schedule.isAtStart);
    let driverMs = 0;
    for (const gpu of gpus) {
      const isProbed = probed.includes(gpu);
      if (isProbed && !(await this.#probes.answers(gpu))) continue;
      const msBefore = this.#library.meter.totalMs;
      this.#attempt(gpu.identity.index, faults, () => {
        this.#outbox.add(gpu.read(request, isProbed));
        this.#current.push(gpu);
      });
      driverMs += this.#library.meter.totalMs - msBefore + this.#probes.tookMs(gpu);
    }
    this.#outbox.send();
    // When the driver itself has gone, no GPU is to blame.
    const cause = faults.length > 0 ? this.#count() : undefined;
    return cause ? { fault: cause } : this.#report(request, faults, isSteady ? driverMs : undefined);
  }

  /** Each GPU blocks for 40 ms, so those that have waited longest go first, for part of an interval. */
  measurePcie(): void {
    const end = now() + Math.min(this.#intervalMs * PCIE_SHARE, PCIE_BUDGET_MS);
    const due = this.#current.filter((gpu) => gpu.pcie.isDue).sort((a, b) => a.pcie.measuredAt - b.pcie.measuredAt);
    // Trouble is left for the next reading to find.
    for (const gpu of due) if (now() < end) this.#attempt(gpu.identity.index, [], () => gpu.pcie.measure());
  }

  close(): void {
    for (const gpu of this.#gpus.values()) gpu.lanes.free();
    this.#events.free();
    this.#library.call("nvmlShutdown");
  }

  #announce(name: string, patienceMs?: number): void {
    const at = now();
    const last = this.#step;
    // Each announcement is a system call, and a GPU's first call and its later ones are mostly one short step.
    if (name === last.name && patienceMs === last.patienceMs && at - last.at < HEARTBEAT_MS) return;
    this.#step = { name, patienceMs, at };
    this.#parent.announce(name, patienceMs);
  }

  #wanted({ only, except }: Request): number[] {
    const wanted: number[] = [];
    for (let index = 0; index < this.#driver.count; index++) {
      if (only ? only.includes(index) : !except?.includes(index)) wanted.push(index);
    }
    return wanted;
  }

  async #anyAnswers(gpus: readonly Gpu[]): Promise<boolean> {
    for (const gpu of gpus) if (await this.#probes.answers(gpu)) return true;
    return false;
  }

  #report({ timings }: Request, faults: GpuFault[], driverMs?: number): RoundReport {
    const { meter } = this.#library;
    return {
      read: this.#current.map(({ identity }) => identity.index),
      faults,
      late: this.#probes.late(),
      driverMs,
      usualCallMs: this.#probes.usualCallMs,
      spent: meter.takeSpent(),
      functions: timings ? meter.functions : undefined,
    };
  }

  #count(): LibraryFault | undefined {
    this.#announce(STEP.counting);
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

  #attach(index: number, { extras = [] }: Request, faults: GpuFault[]): Gpu | undefined {
    const attached = this.#attempt(index, faults, () => {
      this.#announce(stepOf(index), ATTACH_PATIENCE_MS);
      const { code, handle } = this.#library.deviceHandle(index);
      if (code !== NVML.SUCCESS) throw new GpuTrouble(code);
      this.#announce(stepOf(index));
      const gpu = new Gpu(this.#library, handle, index, this.#driver, extras);
      this.#parent.notify({ kind: "identity", identity: gpu.identity });
      this.#gpus.set(index, gpu);
      if (this.#events.watch(gpu.device)) this.#parent.notify({ kind: "watching", uuid: gpu.identity.uuid });
      gpu.prepare();
      if (migSlotsOf(gpu.device) > LIMITS.migDevices) this.#parent.notify({ kind: "passed", limit: "migDevices" });
    });
    return attached ? this.#gpus.get(index) : undefined;
  }

  #attempt(index: number, faults: GpuFault[], action: () => void): boolean {
    this.#announce(stepOf(index));
    try {
      action();
      return true;
    } catch (error) {
      if (!(error instanceof GpuTrouble)) throw error;
      faults.push({ index, code: error.code, recoveryAction: this.#gpus.get(index)?.lastWord() });
      return false;
    }
  }

  #collectEvents(): void {
    this.#announce(STEP.events);
    const xidsByHandle = new Map<bigint, Record<string, number>>();
    for (let taken = 0; taken < MAX_EVENTS_PER_SAMPLE; taken++) {
      const event = this.#events.next();
      if (!event) break;
      const counts = xidsByHandle.get(event.handle) ?? {};
      if (event.xid !== undefined) counts[event.xid] = (counts[event.xid] ?? 0) + 1;
      xidsByHandle.set(event.handle, counts);
    }
    if (xidsByHandle.size === 0) return;
    for (const { device, identity, schedule } of this.#gpus.values()) {
      const counts = xidsByHandle.get(device.handle);
      if (!counts) continue;
      schedule.noteEvent();
      this.#parent.notify({ kind: "xids", uuid: identity.uuid, counts });
    }
  }
}
