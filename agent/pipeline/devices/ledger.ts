import { maxAgeMs } from "../../../common/clock.ts";
import type { Device, DeviceCounters, DeviceSample, Partition } from "../../model/device.ts";
import type { EveryField } from "../../model/every-field.ts";
import { MOST_LINK_BYTES_PER_SECOND, mostWatts } from "./bounds.ts";
import { EventCount, EventCounts } from "./event-count.ts";
import { Flow } from "./flow.ts";
import { Integral, Integrals } from "./integral.ts";

/** One device's counters. They live here, so they outlast the driver and its process. */
class Account {
  /** The last reading's time, for as long as the device has been watched without a gap. */
  #at: number | undefined;
  readonly #energy = new Flow();
  readonly #busy = new Integral();
  readonly #pcieReplays = new EventCount();
  readonly #nvlinkTx = new Flow();
  readonly #nvlinkRx = new Flow();
  readonly #lanes = new Integrals();
  readonly #throttled = new Integrals();
  readonly #xids = new EventCounts();
  readonly #ecc = new EventCounts();
  readonly #nvlinkErrors = new EventCounts();
  readonly #partitions = new Map<string, Integrals>();

  post({ at, device }: DeviceSample, afterGap: boolean): Device {
    const seconds = afterGap || this.#at === undefined ? 0 : Math.max(0, at - this.#at) / 1000;
    this.#at = device.up ? at : undefined;
    // A device that goes down may come back reset, and then its counters really do start again.
    if (!device.up) for (const counts of [this.#ecc, this.#pcieReplays, this.#nvlinkErrors]) counts.expectReset();
    const raw = device.counters;
    const meteredJoules = device.powerWatts === undefined ? undefined : device.powerWatts * seconds;
    const counters: EveryField<DeviceCounters> = {
      energyJoules: this.#energy.follow(raw.energyJoules, at, mostWatts(device), meteredJoules),
      busySeconds: this.#busy.integrate(device.utilization, seconds),
      laneActiveSeconds: this.#lanes.integrate(device.lanes, seconds),
      throttledSeconds: this.#throttled.integrate(device.throttled, seconds),
      xidErrors: this.#xids.count(raw.xidErrors, at),
      eccErrors: this.#ecc.count(raw.eccErrors, at),
      pcieReplays: this.#pcieReplays.count(raw.pcieReplays, at),
      nvlinkTxBytes: this.#nvlinkTx.follow(raw.nvlinkTxBytes, at, MOST_LINK_BYTES_PER_SECOND),
      nvlinkRxBytes: this.#nvlinkRx.follow(raw.nvlinkRxBytes, at, MOST_LINK_BYTES_PER_SECOND),
      nvlinkErrors: this.#nvlinkErrors.count(raw.nvlinkErrors, at),
    };
    return { ...device, counters, partitions: device.partitions && this.#postPartitions(device.partitions, seconds) };
  }

  /** Instance ids are few and reused, so their totals are kept: a series that comes back must not be lower. */
  #postPartitions(partitions: Partition[], seconds: number): Partition[] {
    return partitions.map((partition) => {
      const lanes = this.#partitions.get(partition.partition) ?? new Integrals();
      this.#partitions.set(partition.partition, lanes);
      return { ...partition, laneActiveSeconds: lanes.integrate(partition.lanes, seconds) };
    });
  }
}

/** Gives each device its totals. Time in which a device was not watched is not filled in. */
export type Ledger = (samples: DeviceSample[], now: number) => Device[];

export function createLedger(intervalMs: number): Ledger {
  let accounts = new Map<string, Account>();
  let lastRound: number | undefined;

  return (samples, now) => {
    const afterGap = now - (lastRound ?? now) > maxAgeMs(intervalMs);
    lastRound = now;
    const before = accounts;
    accounts = new Map();
    return samples.map((sample) => {
      const account = before.get(sample.device.uuid) ?? new Account();
      accounts.set(sample.device.uuid, account);
      return account.post(sample, afterGap);
    });
  };
}
