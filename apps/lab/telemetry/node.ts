import type { Snapshot } from "../../../agent/model/snapshot.ts";
import type { Engine } from "../../../agent/model/workload.ts";
import { maxAgeMs } from "../../../common/clock.ts";
import type { Feed } from "./feed.ts";

/** A longer turn keeps every second snapshot, then every fourth, and so on. */
const MAX_KEPT = 256;

/** A feed's snapshots, placed on the probe's timeline. */
export class WatchedNode {
  readonly feed: Feed;
  latest: Snapshot | undefined;
  /** The last snapshot before the current turn, and those since. */
  opening: Snapshot | undefined;
  kept: Snapshot[] = [];
  /** What turns the node's time into ours. A snapshot's time in transit only adds to it, so the least one seen is kept. */
  #offset = Number.POSITIVE_INFINITY;
  #seen = 0;
  #stride = 1;

  constructor(feed: Feed, now: () => number) {
    this.feed = feed;
    feed.subscribe((snapshot) => this.#take(snapshot, now()));
  }

  #take(snapshot: Snapshot, now: number): void {
    if (this.latest && snapshot.at < this.latest.at) {
      // The agent has restarted, and its clock with it.
      this.#offset = Number.POSITIVE_INFINITY;
      this.opening = undefined;
      this.kept = [];
    }
    if (snapshot.at === this.latest?.at) return;
    this.#offset = Math.min(this.#offset, now - snapshot.at);
    this.latest = snapshot;
    if (this.#seen % this.#stride === 0) this.kept.push(snapshot);
    this.#seen++;
    if (this.kept.length < MAX_KEPT) return;
    this.kept = this.kept.filter((_, at) => at % 2 === 0);
    this.#stride *= 2;
  }

  beginTurn(): void {
    this.opening = this.latest;
    this.kept = [];
    this.#seen = 0;
    this.#stride = 1;
  }

  timeOf(snapshot: Snapshot): number {
    return snapshot.at + this.#offset;
  }

  /** An engine is read on a timer of its own, so its figures can be older than their snapshot. */
  readAt(snapshot: Snapshot, engine: Engine): number {
    return (snapshot.endpoints.find(({ endpoint }) => endpoint === engine.endpoint)?.at ?? snapshot.at) + this.#offset;
  }

  isLive(now: number): boolean {
    return (
      this.latest !== undefined && now - this.timeOf(this.latest) < maxAgeMs(this.latest.agent.intervalSeconds * 1000)
    );
  }
}
