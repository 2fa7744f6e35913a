import { Backoff } from "../../../../common/backoff.ts";
import type { Clock } from "../../../../common/clock.ts";
import type { Outcome } from "../../../access/driver/process.ts";
import type { Note } from "../../../model/snapshot.ts";
import { libraryFault, NO_GPUS, processFailure } from "./explain.ts";
import type { Inventory } from "./inventory.ts";
import { type GpuFault, type GpuReading, gpuOfStep, type Reply, STEP } from "./messages.ts";
import { Quarantine } from "./quarantine.ts";
import { type OnWait, type Reader, Readers, retryBackoff } from "./readers.ts";

/**
 * How long a GPU may hold up the others before they move to another process. Two moves have to fit in the 5 s for
 * which their readings stay current. While there are no readings to lose, a GPU may take its time to start up.
 */
const STALL_MS = { first: 750, later: 500, starting: 2000, wholeCall: 3000 };
/** After every second stall in one round, the remaining GPUs are shared among this many processes. */
const FAN_OUT = 8;
const MAX_STUCK = 2;
const EVENTS_PAUSE_MS = { first: 5000, longest: 60_000 };

/** Keeps every healthy GPU read by one process, whatever the driver and the other GPUs do. */
export class Supervisor {
  /** Why nothing can be read at present. */
  fault: Note | undefined;
  #main: Reader | undefined;
  /** Processes that failed through no GPU's fault, and may be stuck in the kernel. */
  #abandoned: Reader[] = [];
  readonly #eventsBackoff: Backoff;
  readonly #readers: Readers;
  readonly #quarantine: Quarantine;
  readonly #backoff: Backoff;
  readonly #inventory: Inventory;
  readonly #clock: Clock;
  readonly #procRoot: string;

  constructor(inventory: Inventory, clock: Clock, intervalMs: number, procRoot: string) {
    this.#inventory = inventory;
    this.#clock = clock;
    this.#procRoot = procRoot;
    this.#readers = new Readers(inventory, clock, intervalMs);
    this.#quarantine = new Quarantine(this.#readers, inventory, clock);
    this.#backoff = retryBackoff(clock);
    this.#eventsBackoff = new Backoff(clock, EVENTS_PAUSE_MS.first, EVENTS_PAUSE_MS.longest);
  }

  /** Whether the next round has to start a process, and so needs `libraries`. */
  get needsLibraries(): boolean {
    return !this.#main && this.#backoff.due;
  }

  set libraries(libraries: readonly string[]) {
    this.#readers.libraries = libraries;
  }

  get eventsPaused(): boolean {
    return !this.#eventsBackoff.due;
  }

  /** Called on every sample, also while a round is under way. */
  visitSickGpus(): void {
    if (!this.fault) this.#quarantine.visit();
  }

  /** Reads every GPU that is not in quarantine. One round at a time; it never rejects. */
  async round(): Promise<void> {
    if (this.#abandoned.length > 0) this.#abandoned = this.#abandoned.filter((reader) => reader.lingering);
    if (!this.#main && (!this.#backoff.due || this.#abandoned.length >= MAX_STUCK)) return;
    if (this.#inventory.renumbered || this.#quarantine.recovered) await this.#endOldSession();
    await this.#read(this.#takeMain(), undefined, 0);
  }

  close(): Promise<void> {
    return this.#readers.close();
  }

  #takeMain(): Reader | undefined {
    const reader = this.#main;
    this.#main = undefined;
    return reader;
  }

  /** A session may keep its view of a GPU that has since changed. Its last call collects its XIDs. */
  async #endOldSession(): Promise<void> {
    if (this.#inventory.renumbered) this.#quarantine.clear();
    this.#inventory.renumbered = this.#quarantine.recovered = false;
    if (this.#main) await this.#read(this.#takeMain(), [], 0);
    const old = this.#takeMain();
    if (old) void this.#readers.release(old);
  }

  /** Reads `only` these GPUs, or all healthy ones. `moves` counts the processes that they have already left. */
  async #read(running: Reader | undefined, only: number[] | undefined, moves: number): Promise<void> {
    const reader = running ?? this.#readers.create();
    const { reply, failure } = await this.#callUntilStall(reader, only, moves, running !== undefined);
    if (reply && !reply.fault) return this.#accept(reader, reply.gpus);
    if (failure?.kind === "released") return void this.#abandoned.push(reader);

    const blamed = gpuOfStep(failure?.step);
    if (failure && blamed !== undefined) {
      if (!this.#quarantine.has(blamed)) this.#quarantine.admitSuspect(blamed, reader);
      return this.#move(only, moves);
    }
    void this.#readers.release(reader);
    this.#abandoned.push(reader);
    if (failure?.step === STEP.events) this.#eventsBackoff.failed();
    // A process that used to work may only have been killed, or have outlived its driver.
    if (running) return this.#read(undefined, only, moves);
    if (failure?.kind === "hung" && failure.step === STEP.starting) this.#readers.allowSlowerStart();
    const fault = failure ? processFailure(failure) : reply.fault && libraryFault(reply.fault, this.#procRoot);
    // Where several processes share the GPUs, one that fails says nothing about the rest.
    if (fault && !only) this.#giveUp(fault);
  }

  /** A stall at a GPU ends this early, and leaves the call to the quarantine. */
  #callUntilStall(reader: Reader, only: number[] | undefined, moves: number, warm: boolean): Promise<Outcome<Reply>> {
    const began = this.#clock.now();
    let handedOver: OnWait | undefined;
    this.#readers.events = !this.eventsPaused;
    return new Promise((resolve) => {
      const gpus = only ? { only } : { except: this.#quarantine.indexes };
      const call = this.#readers.call(reader, gpus, (step, waitedMs) => {
        if (handedOver) return handedOver(step, waitedMs);
        const index = gpuOfStep(step);
        if (index === undefined && step !== STEP.events) return;
        if (!this.#hasStalled(waitedMs, warm && index !== undefined ? this.#clock.now() - began : 0, moves)) return;
        if (index !== undefined) {
          handedOver = this.#quarantine.watch(index);
          this.#quarantine.admitStalled(index, reader, call);
        }
        resolve({ failure: { kind: "hung", step, detail: "has stalled" } });
      });
      void call.then(resolve);
    });
  }

  #hasStalled(stepMs: number, callMs: number, moves: number): boolean {
    const atRisk = this.#inventory.indexes.some((index) => this.#inventory.hasReading(index));
    if (moves > 0) return stepMs >= STALL_MS.later;
    return atRisk ? stepMs >= STALL_MS.first || callMs >= STALL_MS.wholeCall : stepMs >= STALL_MS.starting;
  }

  /** One sick GPU is the usual case. With more, finding them one by one would take too long. */
  async #move(only: number[] | undefined, moves: number): Promise<void> {
    const rest = (only ?? this.#inventory.indexes).filter((index) => !this.#quarantine.has(index));
    const groups = Array.from({ length: Math.min(moves % 2 === 0 ? 1 : FAN_OUT, rest.length) }, (): number[] => []);
    rest.forEach((index, at) => void groups[at % groups.length]?.push(index));
    this.fault = undefined;
    await Promise.all(groups.map((group) => this.#read(undefined, group, moves + 1)));
  }

  #accept(reader: Reader, gpus: (GpuReading | GpuFault)[]): void {
    if (this.#inventory.driver?.count === 0) {
      void this.#readers.release(reader);
      this.#giveUp(NO_GPUS);
      return;
    }
    for (const gpu of gpus) {
      if ("readings" in gpu) this.#inventory.record(gpu);
      else this.#quarantine.admitFaulty(gpu.index, gpu.code);
    }
    this.fault = undefined;
    this.#backoff.reset();
    if (this.#main) void this.#readers.release(reader);
    else this.#main = reader;
  }

  #giveUp(fault: Note): void {
    this.fault = fault;
    this.#backoff.failed();
    this.#quarantine.clear();
    for (const index of this.#inventory.indexes) this.#inventory.markDown(index, fault.detail);
  }
}
