import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { Backoff } from "../../../common/backoff.ts";
import { type Clock, maxAgeMs } from "../../../common/clock.ts";
import { messageOf } from "../../../common/errors.ts";
import type { Remote } from "./remote.ts";

/** A person is waiting for a lost agent to come back, so the wait between tries stays short. */
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 2000;

export interface FollowOptions {
  clock: Clock;
  /** The wait between an answer and the next request. */
  stepMs: number;
  /** The least wait after a failure. A caller that follows many agents uses it to limit its requests. */
  leastRetryMs?: number;
  /** Gets each new snapshot once, and the current one again when the agent comes back after a loss. */
  onSnapshot(snapshot: Snapshot): void;
  /** Called for each request that gave nothing current, with the time since the last new snapshot, or 0 before one. */
  onLost(cause: string, silentMs: number): void;
}

/**
 * Follows a running agent by asking for its snapshot. An agent that is still starting, or that answers with a snapshot
 * which no longer changes, counts as lost: its figures must not pass for current ones.
 */
export class Follower {
  readonly #remote: Remote;
  readonly #options: FollowOptions;
  readonly #backoff: Backoff;
  /** The newest snapshot's time on the agent's clock, and when we first saw it on ours. */
  #newest: { at: number; seenAt: number } | undefined;
  #lost = false;
  #stopped = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(remote: Remote, options: FollowOptions) {
    this.#remote = remote;
    this.#options = options;
    this.#backoff = new Backoff(options.clock, FIRST_RETRY_MS, LONGEST_RETRY_MS);
  }

  /** Asks until `stop`. Resolves when the first request has been answered or has failed. */
  async start(): Promise<void> {
    await this.readOnce();
    if (this.#stopped) return;
    const { stepMs, leastRetryMs = 0 } = this.#options;
    const waitMs = this.#lost ? Math.max(this.#backoff.waitMs, leastRetryMs) : stepMs;
    this.#timer = setTimeout(() => void this.start(), waitMs);
  }

  /** Asks once, for a caller that needs no more than that. */
  async readOnce(): Promise<void> {
    let snapshot: Snapshot;
    try {
      snapshot = await this.#remote.snapshot();
    } catch (error) {
      this.#lose(messageOf(error));
      return;
    }
    this.#take(snapshot);
  }

  /** Closes the remote too. No listener is called afterwards. */
  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.#remote.close();
  }

  #silentMs(): number {
    return this.#newest ? this.#options.clock.now() - this.#newest.seenAt : 0;
  }

  #take(snapshot: Snapshot): void {
    // Before its first round an agent lists nothing, which must not read as a node without devices.
    if (snapshot.sources.length + snapshot.devices.length === 0) {
      this.#lose("it is still starting");
      return;
    }
    const isNew = snapshot.at !== this.#newest?.at;
    if (!isNew && this.#silentMs() > maxAgeMs(snapshot.agent.intervalSeconds * 1000)) {
      this.#lose("it answers, but has stopped sampling");
      return;
    }
    if (isNew) this.#newest = { at: snapshot.at, seenAt: this.#options.clock.now() };
    const isBack = this.#lost;
    this.#lost = false;
    this.#backoff.reset();
    if (!this.#stopped && (isNew || isBack)) this.#options.onSnapshot(snapshot);
  }

  #lose(cause: string): void {
    this.#lost = true;
    this.#backoff.failed();
    if (!this.#stopped) this.#options.onLost(cause, this.#silentMs());
  }
}
