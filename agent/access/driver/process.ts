import { Connection } from "./connection.ts";

/** How often a call that has not ended is looked at. A healthy one ends before the first look. */
const LOOK_MS = 250;
/** Looks in a row at a process that makes no progress, before asking whether it has been stopped. */
const STOPPED_AFTER_LOOKS = 2;

export interface Failure {
  /**
   * `hung`: a step passed its deadline. `crashed`: the process died. `stopped`: a signal held it.
   * `error`: it could not start, or its code threw. `stuck`: the last process has not gone yet, so none was started.
   * `released`: `release` ended the call.
   */
  kind: "hung" | "crashed" | "stopped" | "error" | "stuck" | "released";
  /** The announced step that is to blame, if one is. */
  step?: string;
  /** Completes "the driver process …". */
  detail: string;
}

export type Outcome<Reply> = { reply: Reply; failure?: undefined } | { reply?: undefined; failure: Failure };

export interface CallOptions {
  /** For each announced step, not for the whole call. */
  deadlineMs: number;
  /** Called four times a second while the call is under way, with how long the current step has taken. */
  onWait?(step: string, waitedMs: number): void;
}

/**
 * A supervised child process that runs `runDriver`. It starts with the first call and again after any failure, but
 * never while the one before it still exists. Callers space out their retries with a `Backoff`.
 */
export class DriverProcess<Request, Reply, Notice = never> {
  readonly #entry: URL;
  readonly #onNotice: (notice: Notice) => void;
  #connection: Connection<Request, Reply, Notice> | undefined;
  #previous: Connection<Request, Reply, Notice> | undefined;
  #finishCall: ((outcome: Outcome<Reply>) => void) | undefined;
  /** A fault between two calls, which the next one reports. */
  #unreported: Failure | undefined;

  constructor(entry: URL, onNotice: (notice: Notice) => void = () => {}) {
    this.#entry = entry;
    this.#onNotice = onNotice;
  }

  /** Whether a call is under way. */
  get busy(): boolean {
    return this.#finishCall !== undefined;
  }

  /** Whether a process that was told to end still exists. */
  get lingering(): boolean {
    return this.#previous?.exists ?? false;
  }

  /** Never rejects. One call at a time: a second one throws. */
  call(request: Request, options: CallOptions): Promise<Outcome<Reply>> {
    if (this.busy) throw new Error("a driver call is already under way");
    const failure = this.#unreported ?? this.#refusal();
    this.#unreported = undefined;
    if (failure) return Promise.resolve({ failure });

    this.#connection ??= this.#connect();
    this.#connection.send(request);
    const watch = this.#watch(this.#connection, options);
    return new Promise((resolve) => {
      this.#finishCall = (outcome) => {
        this.#finishCall = undefined;
        clearInterval(watch);
        resolve(outcome);
      };
    });
  }

  /** Ends the process within about 1.1 s, cleanly where it can. A later call starts a new one. */
  async release(): Promise<void> {
    this.#fail({ kind: "released", detail: "was ended" });
    this.#unreported = undefined;
    await this.#previous?.end();
  }

  #refusal(): Failure | undefined {
    return this.lingering ? { kind: "stuck", detail: "is stuck in the kernel and cannot be ended" } : undefined;
  }

  #connect(): Connection<Request, Reply, Notice> {
    const connection: Connection<Request, Reply, Notice> = new Connection(this.#entry, {
      reply: (reply) => {
        if (connection === this.#connection) this.#finishCall?.({ reply });
      },
      notice: (notice) => {
        if (connection === this.#connection) this.#onNotice(notice);
      },
      broken: (kind, detail) => {
        if (connection === this.#connection) this.#fail({ kind, step: connection.marker.step || undefined, detail });
      },
    });
    return connection;
  }

  /** Counts looks rather than time, so a pause of the agent or of the whole machine is not taken for a hang. */
  #watch(connection: Connection<Request, Reply, Notice>, { deadlineMs, onWait }: CallOptions): NodeJS.Timeout {
    let lastSequence = -1;
    let looks = 0;
    return setInterval(() => {
      const { sequence, patienceMs, step } = connection.marker;
      looks = sequence === lastSequence ? looks + 1 : 0;
      lastSequence = sequence;
      const waitedMs = looks * LOOK_MS;
      if (looks >= STOPPED_AFTER_LOOKS && connection.stopped) {
        this.#fail({ kind: "stopped", detail: "was stopped by a signal" });
      } else if (waitedMs >= Math.max(deadlineMs, patienceMs)) {
        this.#fail({ kind: "hung", step: step || undefined, detail: `gave no answer for ${waitedMs / 1000} s` });
      } else {
        onWait?.(step, waitedMs);
      }
    }, LOOK_MS);
  }

  #fail(failure: Failure): void {
    if (!this.#connection) return;
    this.#previous = this.#connection;
    this.#connection = undefined;
    void this.#previous.end();
    if (this.#finishCall) this.#finishCall({ failure });
    else this.#unreported = failure;
  }
}
