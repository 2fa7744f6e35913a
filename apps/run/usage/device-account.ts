import type { Device, Lane, PerLane, ThrottleReason } from "../../../agent/model/device.ts";
import { plus, times } from "../../../agent/pipeline/join/arithmetic.ts";
import { larger, Mean, Means } from "./mean.ts";
import type { Presence } from "./presence.ts";

/** What a job used of one device. Means cover the time in which it was on that device. */
export interface DeviceUse {
  device: string;
  uuid: string;
  model?: string;
  seconds: number;
  /** The part of `seconds` in which other work ran beside it, and which `meanLanes` leaves out. */
  sharedSeconds: number;
  energyJoules?: number;
  /** The part of `seconds` for which its energy is not known. */
  unknownEnergySeconds: number;
  peakMemoryBytes?: number;
  meanMemoryBytes?: number;
  memoryTotalBytes?: number;
  /** Its own part of the device's utilization. */
  meanActiveRatio?: number;
  meanLanes: PerLane;
  /** The time in which the device was slowed for power or heat. */
  throttledSeconds?: number;
  throttledSecondsByReason: Partial<Record<ThrottleReason, number>>;
}

/** The other reasons are settings, and no sign that the device was held back. */
export const SLOWDOWNS: readonly ThrottleReason[] = [
  "power_cap",
  "power_brake",
  "hw_slowdown",
  "hw_thermal",
  "sw_thermal",
];
/** With more than this part of the time missing, a total would mislead. */
const MOST_UNKNOWN = 0.25;

/** The totals of one job on one device. */
export class DeviceAccount {
  #latest: Device;
  #seconds = 0;
  #sharedSeconds = 0;
  #energyJoules: number | undefined;
  #unknownEnergySeconds = 0;
  #peakMemoryBytes: number | undefined;
  readonly #memory = new Mean();
  readonly #active = new Mean();
  readonly #throttled = new Mean();
  readonly #lanes = new Means<Lane>();
  readonly #reasons = new Means<ThrottleReason>();

  constructor(device: Device) {
    this.#latest = device;
  }

  /** The device as it was when the job was last seen on it. */
  get latest(): Device {
    return this.#latest;
  }

  /** Lets one reading stand for a stretch of time, in which the device's card used `cardJoules`. */
  add(presence: Presence, seconds: number, cardJoules: number | undefined): void {
    const { device } = presence;
    this.#latest = device;
    this.#seconds += seconds;
    if (presence.isShared) this.#sharedSeconds += seconds;
    const joules = times(cardJoules, presence.energyFraction);
    if (joules === undefined) this.#unknownEnergySeconds += seconds;
    else if (seconds > 0) this.#energyJoules = plus(this.#energyJoules, joules);
    this.#peakMemoryBytes = larger(this.#peakMemoryBytes, presence.memoryBytes);
    this.#memory.add(presence.memoryBytes, seconds);
    this.#active.add(presence.activeRatio, seconds);
    this.#lanes.add(presence.lanes, seconds);
    this.#reasons.add(device.throttled, seconds);
    this.#throttled.add(device.throttled && Number(SLOWDOWNS.some((reason) => device.throttled?.[reason])), seconds);
  }

  use(): DeviceUse {
    const { device, uuid, model, memoryTotalBytes } = this.#latest;
    return {
      device,
      uuid,
      model,
      seconds: this.#seconds,
      sharedSeconds: this.#sharedSeconds,
      energyJoules: this.#unknownEnergySeconds > MOST_UNKNOWN * this.#seconds ? undefined : this.#energyJoules,
      unknownEnergySeconds: this.#unknownEnergySeconds,
      peakMemoryBytes: this.#peakMemoryBytes,
      meanMemoryBytes: this.#memory.value,
      memoryTotalBytes,
      meanActiveRatio: this.#active.value,
      meanLanes: this.#lanes.values,
      throttledSeconds: this.#throttled.total,
      throttledSecondsByReason: this.#reasons.totals,
    };
  }
}
