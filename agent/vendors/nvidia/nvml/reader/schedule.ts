import type { NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import type { Field, FieldValues } from "../../../../../native-bindings/nvml/fields.ts";
import type { GpuValues } from "../values.ts";

/** The time between two reads of a figure, in seconds at the default interval. */
export const EVERY = { round: 1, often: 2, regularly: 4, seldom: 10, rarely: 300 } as const;

/** One entry of a GPU's read plan: some figures that are read together. */
export interface PlannedRead {
  /** One of `EVERY`. It may depend on what was read before, so that a busy part is watched more closely. */
  seconds: number | ((values: GpuValues) => number);
  /** Whether it is also read at once after an XID or another fault event of the GPU. */
  afterEvent?: boolean;
  /** The fields of all reads that are due in a round are fetched in one call, and handed to `read`. */
  fields?: (values: GpuValues) => readonly Field[];
  read(device: NvmlDevice, values: GpuValues, fields: FieldValues): void;
}

const DEFAULT_INTERVAL_MS = 1000;

/**
 * Says which reads of one GPU are due. It counts rounds and not time, so all periods stretch when a slow driver
 * spaces the rounds out, and shrink with an interval below the default one.
 */
export class Schedule {
  readonly #plan: readonly PlannedRead[];
  readonly #gpuIndex: number;
  readonly #failed = new Set<PlannedRead>();
  #round = 0;
  #hadEvent = false;

  constructor(plan: readonly PlannedRead[], gpuIndex: number) {
    this.#plan = plan;
    this.#gpuIndex = gpuIndex;
  }

  /** Whether the coming round reads everything. */
  get isAtStart(): boolean {
    return this.#round === 0;
  }

  /** Whether the round that is under way reads everything. */
  get isInFirstRound(): boolean {
    return this.#round === 1;
  }

  restart(): void {
    this.#round = 0;
  }

  noteEvent(): void {
    this.#hadEvent = true;
  }

  /** A rare read that failed for no lasting reason is tried again before its period is over. */
  noteOutcome(read: PlannedRead, failed: boolean): void {
    if (failed) this.#failed.add(read);
    else this.#failed.delete(read);
  }

  /** The reads of the next round, in the order of the plan. */
  next(values: GpuValues, intervalMs: number): readonly PlannedRead[] {
    const round = this.#round++;
    const hadEvent = this.#hadEvent;
    this.#hadEvent = false;
    if (round === 0) return this.#plan;
    return this.#plan.filter((read, place) => {
      if (hadEvent && read.afterEvent) return true;
      const planned = typeof read.seconds === "number" ? read.seconds : read.seconds(values);
      const seconds = this.#failed.has(read) ? Math.min(planned, EVERY.seldom) : planned;
      const rounds = Math.max(1, Math.floor((seconds * 1000) / Math.max(intervalMs, DEFAULT_INTERVAL_MS)));
      // Each read of each GPU has its own offset, which spreads the slow ones evenly over the rounds.
      const offset = (place + this.#gpuIndex) % Math.min(rounds, EVERY.seldom);
      return (round + offset) % rounds === 0;
    });
  }
}
