import { isDeepStrictEqual } from "node:util";
import { readCpuTicks } from "../../../../../access/procfs/stat.ts";
import type { Owner } from "../../../discovery/inspector.ts";
import type { EndpointReading } from "../reader.ts";
import { type LlamaModel, llamaRowOf, unreadRow } from "./model.ts";
import type { Props } from "./props.ts";

/** In hundredths of a second. Answering our own requests takes less, and any real reply takes more. */
const WORK_TICKS = 3;
/** A server that worked since the last reading must be certain to stay awake until after this one. */
const SAFE_INTERVALS = 2;

export const UNREAD_SLEEPER = {
  detail: "it sleeps when idle and a request for its metrics would keep it awake, so they are not read",
  fix: "To get them, run the agent where it sees the server's process, with --sleep-idle-seconds above twice the --endpoint-interval.",
};

/**
 * Reads a server that sleeps when it is idle. A request for its metrics counts as work, so they are asked for only when
 * its process has used the CPU since the last reading. That puts off its sleep by at most one interval.
 */
export class Sleeper {
  readonly #model: LlamaModel;
  readonly #intervalMs: number;
  #ticks: number | undefined;
  /** What it used in an interval without work, for health probes and the like. That must not pass for work again. */
  #backgroundTicks = 0;
  #last: EndpointReading | undefined;

  constructor(model: LlamaModel, intervalMs: number) {
    this.#model = model;
    this.#intervalMs = intervalMs;
  }

  async read(props: Props, owner: Owner | undefined): Promise<EndpointReading> {
    const isSafe = (owner?.sleepSeconds ?? 0) * 1000 > SAFE_INTERVALS * this.#intervalMs;
    const ticks = owner && isSafe ? readCpuTicks(owner.folder) : undefined;
    if (ticks === undefined) return { engines: [unreadRow(props)], malformedLines: 0, ...UNREAD_SLEEPER };
    const usedTicks = ticks - (this.#ticks ?? ticks);
    const hasWorked = usedTicks >= WORK_TICKS + 2 * this.#backgroundTicks;
    this.#ticks = ticks;
    if (props.asleep) this.#backgroundTicks = 0;

    const lastRow = this.#last && llamaRowOf(this.#last);
    const hadRequests = Boolean(lastRow?.requestsRunning || lastRow?.requestsWaiting);
    if (!props.asleep && (hasWorked || hadRequests)) {
      this.#last = await this.#model.read(props);
      const row = llamaRowOf(this.#last);
      const wasForNothing =
        !hadRequests && !row?.requestsRunning && isDeepStrictEqual(row?.counters, lastRow?.counters);
      if (wasForNothing) this.#backgroundTicks = usedTicks;
      return this.#last;
    }
    // It has done nothing since the last reading, so that reading's counters still hold.
    const row = { ...(lastRow ?? unreadRow(props)), asleep: props.asleep, requestsRunning: 0, requestsWaiting: 0 };
    return { malformedLines: 0, ...this.#last, engines: [row] };
  }
}
