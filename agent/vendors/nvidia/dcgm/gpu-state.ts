import { Backoff } from "../../../../common/backoff.ts";
import type { Clock } from "../../../../common/clock.ts";
import type { Device } from "../../../model/device.ts";
import { explain, type Problem, type RetryUrgency } from "./problems.ts";
import type { GpuReport } from "./protocol.ts";

/** The first and the longest wait. Each try starts a process, and perhaps an engine. */
const WAITS_MS: Record<RetryUrgency, [number, number]> = {
  soon: [1000, 20_000],
  later: [5000, 60_000],
  rarely: [10_000, 600_000],
};

interface Watch extends Pick<GpuReport, "droppedLanes" | "lacksInstances"> {
  layout: string;
  since: number;
  /** A watch is `lagging` when it gives no values although the watches of other GPUs do. */
  phase: "new" | "delivering" | "lagging";
}

/** DCGM numbers MIG instances itself, so its numbers hold only while NVML's instances stay the same. */
function layoutOf({ partitions = [] }: Device): string {
  return partitions.map(({ partition, uuids }) => `${partition}:${uuids}`).join();
}

/** Where DCGM stands with one GPU, and when to try again. */
export class GpuState {
  readonly #clock: Clock;
  /** The problem is kept while the GPU is tried again, so that the source's state does not flap. */
  problem: Problem | undefined;
  watch: Watch | undefined;
  #retry: { pace: RetryUrgency; backoff: Backoff } | undefined;
  #interrupted = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get wantsWatch(): boolean {
    return !this.watch && (this.#interrupted || (this.#retry?.backoff.due ?? true));
  }

  /** Repairing a flawed watch means starting DCGM afresh, which interrupts the other GPUs, so it is done rarely. */
  get wantsFreshStart(): boolean {
    const flawed = this.watch?.lacksInstances || this.watch?.phase === "lagging";
    return Boolean(flawed && this.#retry?.backoff.due);
  }

  isOutdated(device: Device): boolean {
    return this.watch !== undefined && this.watch.layout !== layoutOf(device);
  }

  watched(device: Device, { droppedLanes, lacksInstances }: GpuReport): void {
    this.watch = { droppedLanes, lacksInstances, layout: layoutOf(device), since: this.#clock.now(), phase: "new" };
    this.#interrupted = false;
    if (this.problem?.kind === "slow") this.problem = undefined;
    if (lacksInstances) this.#wait("rarely");
  }

  delivered(watch: Watch): void {
    watch.phase = "delivering";
    this.problem = undefined;
    if (!watch.lacksInstances) this.#retry = undefined;
  }

  lagged(watch: Watch, problem: Problem): void {
    if (watch.phase !== "lagging") this.#wait("rarely");
    watch.phase = "lagging";
    this.problem = problem;
  }

  failed(problem: Problem): void {
    this.problem = problem;
    this.watch = undefined;
    this.#interrupted = false;
    this.#wait(explain(problem).pace);
  }

  /** Its watch is gone through no fault of its own, so it is set up again at once. */
  interrupted(): void {
    if (this.watch) this.#interrupted = true;
    this.watch = undefined;
  }

  #wait(pace: RetryUrgency): void {
    if (this.#retry?.pace !== pace) this.#retry = { pace, backoff: new Backoff(this.#clock, ...WAITS_MS[pace]) };
    this.#retry.backoff.failed();
  }
}
