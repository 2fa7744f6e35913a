import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** More than the server has connections, so a scraper that shares a flood's address still gets a place in line. */
const MAX_WAITING = 2048;
/** What each client may have waiting when the queue is full. */
const RESERVED_PER_CLIENT = 4;
const MAX_CLIENTS = 256;
const WORKER_IDLE_MS = 2000;

export interface Comparison {
  password: string;
  hash: string;
  /** The verdict when it has become known while this waited. */
  known(): boolean | undefined;
  done(matches: boolean | undefined): void;
}

/** Runs bcrypt off the main thread, one at a time, taking turns between clients so that a flood delays only itself. */
export class BcryptQueue {
  readonly #waiting = new Map<string, Comparison[]>();
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  #size = 0;
  #busy = false;

  /** `done` gets `undefined` when the queue is full or the thread cannot run. */
  add(client: string, comparison: Comparison): void {
    const line = this.#waiting.get(client) ?? [];
    const isFull = this.#size >= MAX_WAITING && line.length >= RESERVED_PER_CLIENT;
    if (isFull || (line.length === 0 && this.#waiting.size >= MAX_CLIENTS)) {
      comparison.done(undefined);
      return;
    }
    this.#waiting.set(client, [...line, comparison]);
    this.#size++;
    if (!this.#busy) void this.#drain();
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    clearTimeout(this.#idle);
    // A Map's iterator also visits what is set again behind it, which gives each client one turn a lap.
    for (const [client, [next, ...rest]] of this.#waiting) {
      this.#waiting.delete(client);
      this.#size--;
      if (rest.length > 0) this.#waiting.set(client, rest);
      next?.done(next.known() ?? (await this.#compare(next)));
    }
    this.#busy = false;
    this.#idle = setTimeout(() => this.#release(), WORKER_IDLE_MS).unref();
  }

  async #compare({ password, hash }: Comparison): Promise<boolean | undefined> {
    try {
      this.#worker ??= new Worker(new URL("./bcrypt-worker.js", import.meta.url));
      this.#worker.postMessage([password, hash]);
      const [matches] = await once(this.#worker, "message");
      return matches === true;
    } catch {
      this.#release();
      return undefined;
    }
  }

  #release(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }
}
