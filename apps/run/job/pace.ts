import type { Snapshot } from "../../../agent/model/snapshot.ts";

const SHORTEST_MS = 50;
/** A job's start and end on a device are each known to one reading, so this many keep the error near 1%. */
const READINGS_IN_ELAPSED_TIME = 200;
/** The job needs the driver's locks too, so we hold them for at most this part of the time. */
const LARGEST_DRIVER_SHARE = 0.2;
/** Without a driver's library, each reading may start a vendor's tool. */
const SHORTEST_WITH_TOOLS_MS = 500;

/** Nobody knows how long a job will last, so the readings start close together and spread out as it goes on. */
export class SamplingPace {
  #periodMs = SHORTEST_MS;
  #driverSeconds: number | undefined;
  #driverMsPerRound = 0;

  get periodMs(): number {
    return this.#periodMs;
  }

  follow({ sources, devices }: Snapshot, elapsedMs: number): void {
    const drivers = sources.flatMap(({ driver }) => driver ?? []);
    const driverSeconds = drivers.reduce((sum, { seconds }) => sum + seconds, 0);
    const spentMs = (driverSeconds - (this.#driverSeconds ?? driverSeconds)) * 1000;
    // The first reading of the devices takes in everything once, and so says nothing of the later ones.
    if (devices.length > 0) this.#driverSeconds = driverSeconds;
    this.#driverMsPerRound = 0.8 * this.#driverMsPerRound + 0.2 * Math.max(0, spentMs);
    const isStarting = devices.length === 0 && sources.some(({ warming }) => warming);
    this.#periodMs = Math.max(
      drivers.length > 0 || isStarting ? SHORTEST_MS : SHORTEST_WITH_TOOLS_MS,
      elapsedMs / READINGS_IN_ELAPSED_TIME,
      this.#driverMsPerRound / LARGEST_DRIVER_SHARE,
    );
  }
}
