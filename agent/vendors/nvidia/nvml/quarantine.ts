import type { Backoff } from "../../../../common/backoff.ts";
import type { Clock } from "../../../../common/clock.ts";
import type { Outcome } from "../../../access/driver/process.ts";
import type { Outage } from "./assemble.ts";
import { gpuFailure, gpuFault, NOT_ANSWERING } from "./explain.ts";
import type { Inventory } from "./inventory.ts";
import { type GpuFault, gpuOfStep, type Reply } from "./messages.ts";
import { DEADLINE_MS, DOWN_AFTER_MS, type OnWait, type Reader, type Readers, retryBackoff } from "./readers.ts";

/** A GPU that fails again within this time carries on with its backoff. */
const RELAPSE_MS = 60_000;
const RETRIES_AT_ONCE = 4;

interface Patient {
  /** A process that reads only this GPU. No second one starts while it exists, so stuck ones cannot pile up. */
  reader: Reader;
  busy: boolean;
  backoff: Backoff;
  /** Set until the first try of a GPU whose calls are known to return. */
  slowSince?: number;
}

function wasRead(index: number, reply: Reply | undefined): boolean {
  return reply !== undefined && !reply.fault && reply.read.includes(index);
}

function outageOf({ code, recoveryAction }: Omit<GpuFault, "index">): Outage {
  return { downReason: gpuFault(code), recoveryAction };
}

/** The GPUs that are sick or slow. Each is read apart from the others until it answers promptly again. */
export class Quarantine {
  /**
   * The process in which a GPU last recovered. It takes over the healthy GPUs too: their old process may keep its view
   * of the sick one or have a call stuck there, and this one is past its `nvmlInit`.
   */
  #successor: Reader | undefined;
  readonly #patients = new Map<number, Patient>();
  readonly #discharged = new Map<number, { at: number; backoff: Backoff }>();
  readonly #readers: Readers;
  readonly #inventory: Inventory;
  readonly #clock: Clock;

  constructor(readers: Readers, inventory: Inventory, clock: Clock) {
    this.#readers = readers;
    this.#inventory = inventory;
    this.#clock = clock;
  }

  get indexes(): number[] {
    return [...this.#patients.keys()];
  }

  takeSuccessor(): Reader | undefined {
    const successor = this.#successor;
    this.#successor = undefined;
    return successor;
  }

  has(index: number): boolean {
    return this.#patients.has(index);
  }

  /** For a GPU that the driver reports as faulty. */
  admitFaulty(fault: GpuFault): void {
    this.#fail(fault.index, this.#admit(fault.index, this.#readers.create()), outageOf(fault));
  }

  /** For a GPU that hangs, or at which a process ended. That need not be its fault, so a second try decides. */
  admitSuspect(index: number, reader: Reader): void {
    this.#admit(index, reader);
  }

  /** For a GPU whose calls return, but late. Its last reading is already old, so its process starts at once. */
  admitSlow(index: number, slowForMs: number): void {
    this.#admit(index, this.#readers.create()).slowSince = this.#clock.now() - slowForMs;
    this.visit();
  }

  /** Takes over a process whose call has stalled at this GPU. It may yet answer. */
  admitStalled(index: number, reader: Reader, call: Promise<Outcome<Reply>>): void {
    const patient = this.#admit(index, reader);
    patient.busy = true;
    void call.then((outcome) => {
      patient.busy = false;
      this.#settle(index, patient, outcome);
    });
  }

  /** Lists a GPU as down while a call for it is still blocked. */
  watch(index: number): OnWait {
    return (step, waitedMs) => {
      if (gpuOfStep(step) !== index) return;
      if (waitedMs >= DOWN_AFTER_MS) this.#inventory.markHung(index, waitedMs);
      else if (waitedMs > 0) this.#inventory.markStalled(index, waitedMs);
    };
  }

  /** Starts the calls that are due, those that have waited longest first. Nothing waits for them. */
  visit(): void {
    let retries = 0;
    for (const [index, { busy }] of this.#patients) if (busy && this.#inventory.isDown(index)) retries++;
    for (const [index, patient] of [...this.#patients]) {
      if (patient.busy || patient.reader.lingering || !patient.backoff.due) continue;
      if (this.#inventory.isDown(index) && ++retries > RETRIES_AT_ONCE) continue;
      this.#patients.delete(index);
      if (this.#inventory.indexes.includes(index)) void this.#examine(index, patient);
      else void this.#readers.release(patient.reader);
    }
  }

  /** Forgets every GPU but those whose process may be stuck, which have to stay in mind. */
  clear(): void {
    this.#replaceSuccessor(undefined);
    for (const [index, { reader, busy }] of this.#patients) {
      if (busy || reader.lingering) continue;
      this.#patients.delete(index);
      void this.#readers.release(reader);
    }
  }

  #admit(index: number, reader: Reader): Patient {
    const before = this.#discharged.get(index);
    const relapsed = before !== undefined && this.#clock.now() - before.at < RELAPSE_MS;
    const backoff = relapsed ? before.backoff : retryBackoff(this.#clock);
    const patient = { reader, busy: false, backoff };
    this.#patients.set(index, patient);
    return patient;
  }

  async #examine(index: number, patient: Patient): Promise<void> {
    const watch = this.watch(index);
    let prompt = true;
    const read = (): Promise<Outcome<Reply>> => {
      prompt = true;
      return this.#readers.call(patient.reader, { only: [index] }, (step, waitedMs) => {
        prompt = false;
        // The time that its new process takes to start is not held against a GPU that is only slow.
        if (patient.slowSince !== undefined) this.#inventory.markSlow(index, this.#clock.now() - patient.slowSince);
        watch(step, waitedMs);
      });
    };
    // A map keeps the order of insertion, so setting it anew puts this GPU last in line.
    this.#patients.set(index, patient);
    patient.busy = true;
    // Some calls run only after a reply, so it takes a second reading to show that all of them return.
    let outcome = await read();
    if (wasRead(index, outcome.reply)) outcome = await read();
    patient.busy = false;
    patient.slowSince = undefined;

    if (!this.#settle(index, patient, outcome) || !prompt) return;
    this.#patients.delete(index);
    this.#discharged.set(index, { at: this.#clock.now(), backoff: patient.backoff });
    this.#replaceSuccessor(patient.reader);
  }

  #replaceSuccessor(reader: Reader | undefined): void {
    if (this.#successor) void this.#readers.release(this.#successor);
    this.#successor = reader;
  }

  /** Whether the call brought a reading. */
  #settle(index: number, patient: Patient, { reply, failure }: Outcome<Reply>): boolean {
    if (wasRead(index, reply)) {
      this.#inventory.markUp(index);
      return true;
    }
    const fault = reply?.fault ?? reply?.faults.find((one) => one.index === index);
    const isBlamed = failure !== undefined && gpuOfStep(failure.step) === index;
    if (fault?.code !== undefined) this.#inventory.markDown(index, outageOf({ ...fault, code: fault.code }));
    else if (isBlamed && failure.kind === "hung") this.#inventory.markHung(index, DEADLINE_MS);
    else if (isBlamed) this.#inventory.markDown(index, { downReason: gpuFailure(failure) });
    // Any other failure is no evidence against the GPU, but one that has never been read has to be listed somehow.
    else if (!this.#inventory.hasReading(index) && !this.#inventory.isDown(index)) {
      this.#inventory.markDown(index, { downReason: NOT_ANSWERING.detail, downCause: "driver" });
    }
    this.#postpone(patient);
    return false;
  }

  #fail(index: number, patient: Patient, outage: Outage): void {
    this.#inventory.markDown(index, outage);
    this.#postpone(patient);
  }

  #postpone(patient: Patient): void {
    patient.backoff.failed();
    void this.#readers.release(patient.reader);
  }
}
