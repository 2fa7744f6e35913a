import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { type Colours, coloursOf } from "./colours.ts";
import { History } from "./history.ts";
import { createReader } from "./readings.ts";

/** One machine, as the views see it. */
export interface NodeView {
  /** What it is called until it has told its host name. */
  readonly address: string;
  /** `undefined` before the first one, and while the node cannot be read: old numbers are not shown as current. */
  readonly snapshot: Snapshot | undefined;
  readonly history: History;
  readonly colours: Colours;
  readonly hostname: string | undefined;
  readonly demo: boolean;
  /** Why there is no snapshot. */
  readonly problem: string | undefined;
  /** What the devices used since the view was opened or reset. */
  readonly energyJoules: number | undefined;
}

/** Snapshots that are further apart than this have a gap between them. */
function gapAfter(stepMs: number, { agent }: Snapshot): number {
  return Math.max(2000, 3 * stepMs, 3000 * agent.intervalSeconds);
}

/** Keeps the history and the session energy of one machine from its snapshots. */
export class Node implements NodeView {
  readonly address: string;
  snapshot: Snapshot | undefined;
  history: History;
  colours: Colours = new Map();
  hostname: string | undefined;
  demo = false;
  problem: string | undefined;
  energyJoules: number | undefined;
  private read = createReader();
  private energyTotals = new Map<string, number>();
  private last: Snapshot | undefined;
  /** Added to `Snapshot.at`, so that the time axis goes on across a restart of the agent. */
  private offset = 0;

  constructor(address: string, windowMs: number) {
    this.address = address;
    this.history = new History(windowMs, windowMs);
  }

  /** `stepMs` is how often snapshots are asked for, where that is not the agent's own pace. */
  add(snapshot: Snapshot, stepMs = 0): void {
    this.countEnergy(snapshot);
    this.colours = coloursOf(snapshot, this.colours);
    this.chart(snapshot, gapAfter(stepMs, snapshot));
  }

  private chart(snapshot: Snapshot, gapMs: number): void {
    const { last } = this;
    if (!last) {
      this.history = new History(this.history.windowMs, snapshot.agent.intervalSeconds * 1000);
      this.read = createReader();
    } else if (snapshot.at < last.at || snapshot.at - last.at > gapMs) {
      if (!this.problem) this.history.add(this.history.end, []);
      this.read = createReader();
      if (snapshot.at < last.at) {
        // The agent has restarted, and its clock with it. At least its new uptime has passed since the last snapshot.
        const passedMs = Math.max(snapshot.at, snapshot.time - last.time);
        this.offset += last.at - snapshot.at + passedMs;
      }
    }
    this.history.add(snapshot.at + this.offset, this.read(snapshot));
    this.snapshot = snapshot;
    this.last = snapshot;
    this.hostname = snapshot.host.hostname;
    this.demo = snapshot.agent.demo;
    this.problem = undefined;
  }

  /** Adds what each device's energy counter gained. A counter that fell was reset, and is followed from its new value. */
  countEnergy({ devices }: Snapshot): void {
    const totals = new Map<string, number>();
    for (const { uuid, counters } of devices) {
      const before = this.energyTotals.get(uuid);
      const total = counters.energyJoules ?? before;
      if (total === undefined) continue;
      totals.set(uuid, total);
      this.energyJoules = (this.energyJoules ?? 0) + Math.max(0, total - (before ?? total));
    }
    this.energyTotals = totals;
  }

  resetEnergy(): void {
    if (this.energyJoules !== undefined) this.energyJoules = 0;
  }

  /** Starts the history again from an agent's own, oldest first, if that reaches further back. */
  backfill(snapshots: readonly Snapshot[]): void {
    const current = this.snapshot;
    if (!current) return;
    const earlier = snapshots.filter(({ at }) => at < current.at && at >= current.at - this.history.windowMs);
    if (current.at - (earlier[0] ?? current).at <= this.history.reachMs) return;
    // An agent may keep its history more coarsely than it samples, and that is no gap.
    const steps = earlier.map(({ at }, index) => (earlier[index + 1] ?? current).at - at).sort((a, b) => a - b);
    const gapMs = gapAfter(steps[(steps.length - 1) >> 1] ?? 0, current);
    this.last = undefined;
    for (const snapshot of [...earlier, current]) this.chart(snapshot, gapMs);
  }

  /** `silentMs` is the time since its last snapshot: old readings move away from "now", and out of the window. */
  lose(problem: string, silentMs = 0): void {
    if (this.last) this.history.add(this.last.at + this.offset + silentMs, []);
    if (this.history.subjects.size === 0) this.last = undefined;
    this.snapshot = undefined;
    this.problem = problem;
  }

  /** The node as it is now, for a paused view. */
  frozen(): NodeView {
    const { address, snapshot, colours, hostname, demo, problem, energyJoules } = this;
    return { address, snapshot, colours, hostname, demo, problem, energyJoules, history: this.history.frozen() };
  }
}
