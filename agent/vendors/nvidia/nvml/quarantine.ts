import type { Backoff } from "../../../../common/backoff.ts";
import type { Clock } from "../../../../common/clock.ts";
import type { Outcome } from "../../../access/driver/process.ts";
import { gpuFailure, gpuFault, HUNG, NOT_ANSWERING } from "./explain.ts";
import type { Inventory } from "./inventory.ts";
import { type GpuFault, type GpuReading, gpuOfStep, type Reply } from "./messages.ts";
import { type OnWait, type Reader, type Readers, retryBackoff } from "./readers.ts";

const DOWN_AFTER_MS = 4500;
/** A GPU that fails again within this time carries on with its backoff. */
const RELAPSE_MS = 60_000;
const RETRIES_AT_ONCE = 4;

interface Patient {
  /** A process that reads only this GPU. No second one starts while it exists, so stuck ones cannot pile up. */
  reader: Reader;
  busy: boolean;
  backoff: Backoff;
}

function resultFor(index: number, reply: Reply | undefined): GpuReading | GpuFault | undefined {
  return reply && !reply.fault ? reply.gpus.find((gpu) => gpu.index === index) : undefined;
}

/** The GPUs that are sick or slow. Each is read apart from the others until it answers promptly again. */
export class Quarantine {
  /** Set when a GPU has recovered in a new session, which says nothing for older ones. The supervisor clears it. */
  recovered = false;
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

  has(index: number): boolean {
    return this.#patients.has(index);
  }

  /** For a GPU that the driver reports as faulty. */
  admitFaulty(index: number, code: number): void {
    this.#fail(index, this.#admit(index, this.#readers.create()), gpuFault(code));
  }

  /** For a GPU at which a process ended. It may have been killed from outside, so a second try decides. */
  admitSuspect(index: number, reader: Reader): void {
    this.#admit(index, reader);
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
      if (waitedMs >= DOWN_AFTER_MS) this.#inventory.markDown(index, HUNG);
      else if (waitedMs > 0) this.#inventory.markStalled(index);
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
        watch(step, waitedMs);
      });
    };
    // Set anew, which puts it last in line.
    this.#patients.set(index, patient);
    patient.busy = true;
    // Some calls run only after a reply, so it takes a second reading to show that all of them return.
    let outcome = await read();
    const first = resultFor(index, outcome.reply);
    if (first && "readings" in first) {
      if (!this.#inventory.isDown(index)) this.#inventory.record(first);
      outcome = await read();
      const second = resultFor(index, outcome.reply);
      if (second && "readings" in second) second.slow ??= first.slow;
    }
    patient.busy = false;

    const wasDown = this.#inventory.isDown(index);
    if (!this.#settle(index, patient, outcome)) return;
    this.recovered ||= wasDown;
    if (!prompt) return;
    this.#patients.delete(index);
    this.#discharged.set(index, { at: this.#clock.now(), backoff: patient.backoff });
    void this.#readers.release(patient.reader);
  }

  /** Whether the call brought a reading. */
  #settle(index: number, patient: Patient, { reply, failure }: Outcome<Reply>): boolean {
    const result = resultFor(index, reply);
    if (result && "readings" in result) {
      this.#inventory.record(result);
      return true;
    }
    const code = result?.code ?? reply?.fault?.code;
    const blamed = gpuOfStep(failure?.step);
    if (code !== undefined) this.#fail(index, patient, gpuFault(code));
    else if (failure && blamed === index) this.#fail(index, patient, gpuFailure(failure));
    // Anything else is no evidence against a GPU that is up.
    else if (this.#inventory.hasReading(index) || this.#inventory.isDown(index)) this.#postpone(patient);
    else this.#fail(index, patient, NOT_ANSWERING.detail);
    return false;
  }

  #fail(index: number, patient: Patient, reason: string): void {
    this.#inventory.markDown(index, reason);
    this.#postpone(patient);
  }

  #postpone(patient: Patient): void {
    patient.backoff.failed();
    void this.#readers.release(patient.reader);
  }
}
