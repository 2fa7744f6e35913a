import type { Log } from "../../common/log.ts";
import type { Note, SourceState } from "../model/snapshot.ts";

/** One failure is logged with up to this many causes, since a time-out is often followed by a more telling message. */
const MAX_CAUSES = 5;
const MAX_NOTES = 1000;

/** One source's log: a lasting fault is written when it starts and when it ends, not each round. */
export class Journal {
  readonly #source: string;
  readonly #log: Log;
  readonly #causes = new Set<string | undefined>();
  readonly #notes = new Set<string>();
  #state: SourceState | undefined;

  constructor(source: string, log: Log) {
    this.#source = source;
    this.#log = log;
  }

  state(state: SourceState, detail: string | undefined, fix: string | undefined): void {
    if (state !== this.#state) this.#causes.clear();
    else if (state !== "failed" || this.#causes.has(detail) || this.#causes.size >= MAX_CAUSES) return;
    this.#state = state;
    this.#causes.add(detail);
    const source = this.#source;
    const level = state === "failed" || state === "degraded" ? "warn" : "info";
    this.#log[level]({ source, state, fix }, `${source} is ${state}${detail ? `: ${detail}` : ""}`);
  }

  note({ detail, fix }: Note): void {
    if (this.#notes.has(detail) || this.#notes.size >= MAX_NOTES) return;
    this.#notes.add(detail);
    this.#log.info({ source: this.#source, fix }, detail);
  }
}
