import { Backoff } from "../../../../common/backoff.ts";
import type { Clock } from "../../../../common/clock.ts";
import type { Outcome } from "../../../access/driver/process.ts";
import type { Note } from "../../../model/snapshot.ts";
import { DRIVER_STUCK, libraryFault, NO_GPUS, processFailure } from "./explain.ts";
import type { Inventory } from "./inventory.ts";
import { gpuOfStep, isProbeStep, type LateGpu, type Reply, type RoundReport, STEP } from "./messages.ts";
import type { DriverPace } from "./pace.ts";
import { Quarantine } from "./quarantine.ts";
import { DEADLINE_MS, DOWN_AFTER_MS, type OnWait, type Reader, type Readers, retryBackoff } from "./readers.ts";

/**
 * A GPU that hangs is usually caught by its probe, and the others stay in their process. This is how long a later call
 * may hold them up before they move to another process. Two moves have to fit in the 5 s for
 * which their readings stay current. While there are no readings to lose, a GPU may take its time to start up.
 */
const STALL_MS = { first: 1000, later: 500, starting: 2000 };
/** On a slow driver, a call has stalled only when it takes this many times as long as usual. */
const STALL_FACTOR = 4;
/** After every second stall in one round, the remaining GPUs are shared among this many processes. */
const FAN_OUT = 8;
const MAX_STUCK = 2;
/** A process in which no GPU has answered for this long is replaced, in case only its own session is stuck. */
const STUCK_AFTER_MS = 2 * DEADLINE_MS;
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
  readonly #pace: DriverPace;
  readonly #procRoot: string;

  constructor(inventory: Inventory, readers: Readers, pace: DriverPace, clock: Clock, procRoot: string) {
    this.#inventory = inventory;
    this.#pace = pace;
    this.#procRoot = procRoot;
    this.#readers = readers;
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
    if (this.#inventory.renumbered) this.#quarantine.clear();
    const successor = this.#quarantine.takeSuccessor();
    if (this.#inventory.renumbered || successor) await this.#endOldSession();
    await this.#read(successor ?? this.#takeMain(), undefined, 0);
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
    this.#inventory.renumbered = false;
    if (this.#main) await this.#read(this.#takeMain(), [], 0);
    const old = this.#takeMain();
    if (old) void this.#readers.release(old);
  }

  /** Reads `only` these GPUs, or all healthy ones. `moves` counts the processes that they have already left. */
  async #read(running: Reader | undefined, only: number[] | undefined, moves: number): Promise<void> {
    const reader = running ?? this.#readers.create();
    const { reply, failure } = await this.#callUntilStall(reader, only, moves);
    if (reply && !reply.fault) return this.#accept(reader, reply);
    if (failure?.kind === "released") {
      this.#abandoned.push(reader);
      return;
    }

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
    if (!fault || only) return;
    if (failure?.kind === "hung" && this.#inventory.driver) this.#giveUp(DRIVER_STUCK);
    else this.#giveUp(fault);
  }

  /** A stall at a GPU ends this early, and leaves the call to the quarantine. */
  #callUntilStall(reader: Reader, only: number[] | undefined, moves: number): Promise<Outcome<Reply>> {
    let handedOver: OnWait | undefined;
    this.#readers.events = !this.eventsPaused;
    return new Promise((resolve) => {
      const gpus = only ? { only } : { except: this.#quarantine.indexes };
      const call = this.#readers.call(reader, gpus, (step, waitedMs) => {
        if (handedOver) return handedOver(step, waitedMs);
        const index = gpuOfStep(step);
        const canStall = index === undefined ? step === STEP.events : !isProbeStep(step);
        if (!canStall || waitedMs < this.#stallMs(moves)) return;
        if (index !== undefined) {
          this.#inventory.markStalled(index, waitedMs);
          handedOver = this.#quarantine.watch(index);
          this.#quarantine.admitStalled(index, reader, call);
        }
        resolve({ failure: { kind: "hung", step, detail: "has stalled" } });
      });
      void call.then(resolve);
    });
  }

  #stallMs(moves: number): number {
    const atRisk = this.#inventory.indexes.some((index) => this.#inventory.hasReading(index));
    const firstMs = atRisk ? STALL_MS.first : STALL_MS.starting;
    return Math.max(moves > 0 ? STALL_MS.later : firstMs, STALL_FACTOR * this.#pace.usualCallMs);
  }

  /** One sick GPU is the usual case. With more, finding them one by one would take too long. */
  async #move(only: number[] | undefined, moves: number): Promise<void> {
    const rest = (only ?? this.#inventory.indexes).filter((index) => !this.#quarantine.has(index));
    const groups = Array.from({ length: Math.min(moves % 2 === 0 ? 1 : FAN_OUT, rest.length) }, (): number[] => []);
    for (const [place, index] of rest.entries()) groups[place % groups.length]?.push(index);
    this.fault = undefined;
    await Promise.all(groups.map((group) => this.#read(undefined, group, moves + 1)));
  }

  #accept(reader: Reader, report: RoundReport): void {
    const { read, faults, late } = report;
    const driverAnswers = read.length + faults.length > 0;
    const isStuck = !driverAnswers && late.some(({ blockedMs }) => blockedMs >= STUCK_AFTER_MS);
    if (isStuck || this.#inventory.driver?.count === 0) {
      void this.#readers.release(reader);
      this.#abandoned.push(reader);
      this.#giveUp(isStuck ? DRIVER_STUCK : NO_GPUS);
      return;
    }
    if (driverAnswers) this.#pace.follow(report);
    for (const index of read) this.#inventory.markUp(index);
    for (const fault of faults) this.#quarantine.admitFaulty(fault);
    for (const gpu of late) this.#judgeLate(gpu, driverAnswers);
    this.fault = undefined;
    this.#backoff.reset();
    if (this.#main) void this.#readers.release(reader);
    else this.#main = reader;
  }

  /** One late call is no fault. A GPU that stays late while the driver answers for others gets a process of its own. */
  #judgeLate({ index, blockedMs, slowForMs }: LateGpu, driverAnswers: boolean): void {
    const isHung = blockedMs >= DOWN_AFTER_MS;
    if (isHung) this.#inventory.markHung(index, blockedMs);
    else if (slowForMs === undefined) this.#inventory.markStalled(index, blockedMs);
    else this.#inventory.markSlow(index, slowForMs + this.#pace.periodMs);
    if (!driverAnswers) return;
    if (isHung) this.#quarantine.admitSuspect(index, this.#readers.create());
    else if (slowForMs !== undefined) this.#quarantine.admitSlow(index, slowForMs);
  }

  #giveUp(fault: Note): void {
    this.fault = fault;
    this.#backoff.failed();
    this.#quarantine.clear();
    const downCause = fault === DRIVER_STUCK ? "driver" : undefined;
    for (const index of this.#inventory.indexes)
      this.#inventory.markDown(index, { downReason: fault.detail, downCause });
  }
}
