import { Backoff } from "../../../../common/backoff.ts";
import type { Clock } from "../../../../common/clock.ts";
import { DriverProcess, type Outcome } from "../../../access/driver/process.ts";
import type { ExtraReading } from "../../../model/extras.ts";
import type { Inventory } from "./inventory.ts";
import { type Notice, type Reply, type Request, STEP } from "./messages.ts";
import type { DriverPace } from "./pace.ts";

export const READER_ENTRY = new URL("./reader/main.js", import.meta.url);

/** A GPU is down when one call for it has been blocked for this long. */
export const DOWN_AFTER_MS = 4500;
/** One call may take this long before its process is ended. */
export const DEADLINE_MS = 8000;
const FIRST_INIT_PATIENCE_MS = 20_000;
const LONGEST_INIT_PATIENCE_MS = 160_000;
/** A start is hung, not slow, once a process that began this much later has got through. */
const OVERTAKEN_BY_MS = 2000;

export type Reader = DriverProcess<Request, Reply, Notice>;
export type OnWait = (step: string, waitedMs: number) => void;

/** Each retry starts a process, which is too costly to do often for days. */
export function retryBackoff(clock: Clock): Backoff {
  return new Backoff(clock, 1000, 5000, 60_000);
}

/** Starts, calls and ends NVML driver processes. */
export class Readers {
  libraries: readonly string[] = [];
  /** Whether requests ask for XID events. */
  events = true;
  #initPatienceMs = FIRST_INIT_PATIENCE_MS;
  /** When the youngest process that has answered was started. */
  #lastGoodStart = Number.NEGATIVE_INFINITY;
  #closed = false;
  readonly #open = new Set<Reader>();
  readonly #inventory: Inventory;
  readonly #clock: Clock;
  readonly #pace: DriverPace;
  readonly #extras: readonly ExtraReading[];

  constructor(inventory: Inventory, clock: Clock, pace: DriverPace, extras: readonly ExtraReading[] = []) {
    this.#inventory = inventory;
    this.#clock = clock;
    this.#pace = pace;
    this.#extras = extras;
  }

  create(): Reader {
    const reader: Reader = new DriverProcess(READER_ENTRY, (notice) => this.#inventory.note(notice, reader));
    return reader;
  }

  async call(reader: Reader, gpus: Pick<Request, "only" | "except">, onWait: OnWait): Promise<Outcome<Reply>> {
    if (this.#closed) return { failure: { kind: "released", detail: "was ended" } };
    const isNew = !this.#open.has(reader);
    this.#open.add(reader);
    const began = this.#clock.now();
    const request: Request = {
      libraries: this.libraries,
      events: this.events,
      initPatienceMs: this.#initPatienceMs,
      intervalMs: this.#pace.intervalMs,
      periodMs: this.#pace.periodMs,
      extras: this.#extras,
      probe: true,
      ...gpus,
    };
    const { reply, failure } = await reader.call(request, {
      deadlineMs: DEADLINE_MS,
      onWait: (step, waitedMs) => {
        if (waitedMs === 0) this.#noteProgress(gpus, this.#clock.now() - began);
        if (step === STEP.starting && this.#lastGoodStart - began >= OVERTAKEN_BY_MS) void this.release(reader);
        else onWait(step, waitedMs);
      },
    });
    if (failure) return { failure };
    if (reply.fault) return { reply };
    this.#pace.addCalls(reply);
    for (const index of reply.read) this.#inventory.markCycle(index, this.#clock.now() - began);
    if (isNew) this.#lastGoodStart = Math.max(this.#lastGoodStart, began);
    return { reply };
  }

  /** As long as its calls return, a slow round lets no reading of its GPUs expire. */
  #noteProgress({ only, except }: Pick<Request, "only" | "except">, elapsedMs: number): void {
    for (const index of only ?? this.#inventory.indexes) {
      if (!except?.includes(index)) this.#inventory.markSlow(index, elapsedMs);
    }
  }

  /** A start that is slow rather than hung gets through in the end. */
  allowSlowerStart(): void {
    this.#initPatienceMs = Math.min(2 * this.#initPatienceMs, LONGEST_INIT_PATIENCE_MS);
  }

  async release(reader: Reader): Promise<void> {
    this.#open.delete(reader);
    await reader.release();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#open].map((reader) => this.release(reader)));
  }
}
