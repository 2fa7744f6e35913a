import { maxAgeMs } from "../../../common/clock.ts";
import type { Device, DeviceCounters, DeviceSample, Partition } from "../../model/device.ts";
import type { EveryField } from "../../model/every-field.ts";
import { Total, Totals } from "./totals.ts";

/** One device's counters. They live here, so they outlast the driver and its process. */
class Account {
  /** The last reading's time, for as long as the device has been watched without a gap. */
  #at: number | undefined;
  readonly #energy = new Total();
  readonly #busy = new Total();
  readonly #pcieReplays = new Total();
  readonly #nvlinkTx = new Total();
  readonly #nvlinkRx = new Total();
  readonly #lanes = new Totals();
  readonly #throttled = new Totals();
  readonly #xids = new Totals();
  readonly #ecc = new Totals();
  readonly #nvlinkErrors = new Totals();
  readonly #partitions = new Map<string, Totals>();

  post({ at, device }: DeviceSample, afterGap: boolean): Device {
    const seconds = afterGap || this.#at === undefined ? 0 : Math.max(0, at - this.#at) / 1000;
    this.#at = device.up ? at : undefined;
    const raw = device.counters;
    const counters: EveryField<DeviceCounters> = {
      energyJoules: this.#energy.follow(raw.energyJoules) ?? this.#energy.integrate(device.powerWatts, seconds),
      busySeconds: this.#busy.integrate(device.utilization, seconds),
      laneActiveSeconds: this.#lanes.integrate(device.lanes, seconds),
      throttledSeconds: this.#throttled.integrate(device.throttled, seconds),
      xidErrors: this.#xids.count(raw.xidErrors),
      eccErrors: this.#ecc.count(raw.eccErrors),
      pcieReplays: this.#pcieReplays.count(raw.pcieReplays),
      nvlinkTxBytes: this.#nvlinkTx.follow(raw.nvlinkTxBytes),
      nvlinkRxBytes: this.#nvlinkRx.follow(raw.nvlinkRxBytes),
      nvlinkErrors: this.#nvlinkErrors.count(raw.nvlinkErrors),
    };
    return { ...device, counters, partitions: device.partitions && this.#postPartitions(device.partitions, seconds) };
  }

  /** Instance ids are few and reused, so their totals are kept: a series that comes back must not be lower. */
  #postPartitions(partitions: Partition[], seconds: number): Partition[] {
    return partitions.map((partition) => {
      const lanes = this.#partitions.get(partition.partition) ?? new Totals();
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
