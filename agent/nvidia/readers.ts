import type { Clock } from "../core/clock.ts";
import { Backoff } from "../driver/backoff.ts";
import { DriverProcess, type Outcome } from "../driver/process.ts";
import type { Inventory } from "./inventory.ts";
import type { Notice, Reply, Request } from "./messages.ts";

const ENTRY = new URL("./reader/main.js", import.meta.url);

/** One step may take this long before its process is ended. */
const DEADLINE_MS = 8000;
const FIRST_INIT_PATIENCE_MS = 20_000;
const LONGEST_INIT_PATIENCE_MS = 160_000;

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
  #closed = false;
  readonly #open = new Set<Reader>();
  readonly #inventory: Inventory;
  readonly #intervalMs: number;

  constructor(inventory: Inventory, intervalMs: number) {
    this.#inventory = inventory;
    this.#intervalMs = intervalMs;
  }

  create(): Reader {
    const reader: Reader = new DriverProcess(ENTRY, (notice) => this.#inventory.note(notice, reader));
    return reader;
  }

  call(reader: Reader, gpus: Pick<Request, "only" | "except">, onWait: OnWait): Promise<Outcome<Reply>> {
    if (this.#closed) return Promise.resolve({ failure: { kind: "released", detail: "was ended" } });
    this.#open.add(reader);
    const { libraries, events } = this;
    const request = { libraries, events, initPatienceMs: this.#initPatienceMs, intervalMs: this.#intervalMs, ...gpus };
    return reader.call(request, { deadlineMs: DEADLINE_MS, onWait });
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
