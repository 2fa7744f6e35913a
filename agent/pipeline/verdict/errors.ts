// Brings the XIDs of the driver's events and of the kernel log into one count, and decides when their faults end.
import { maxAgeMs } from "../../../common/clock.ts";
import type { Device, RecoveryAction } from "../../model/device.ts";
import { type DrainAction, mostThorough } from "../../model/health.ts";
import type { ErrorRecord, KernelLogFacts, LoggedError } from "../../model/node-state.ts";
import { pciAddress } from "../../model/pci.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isAlwaysFatalSxid, RECOVERY_DRAIN_ACTIONS, XID_FELL_OFF_BUS, xidAction } from "../../model/xids.ts";
import type { Errors } from "./condition.ts";
import { errorKey, type NodeMemory } from "./memory.ts";
import { Pairing } from "./pairing.ts";
import { type Occupancy, victimOf } from "./victims.ts";

/** Past this many records only those that call for a drain are added, up to as many again. */
const MAX_RECORDS = 2048;
const OLDER_OCCUPANCY_MS = 10_000;

const POLLED_DRAIN_ACTIONS: Partial<Record<RecoveryAction, DrainAction>> = {
  reset_gpu: "reset_gpu",
  drain_and_reset: "reset_gpu",
  reboot: "reboot",
};

function actionOf({ kind, code, fatal, recovery }: LoggedError): DrainAction | undefined {
  if (kind === "sxid") return fatal || isAlwaysFatalSxid(code) ? "reboot" : undefined;
  return recovery ? RECOVERY_DRAIN_ACTIONS[recovery.to] : xidAction(code, fatal);
}

function placeOf({ pciBusId, uuid }: Device): string {
  return pciAddress(pciBusId) ?? uuid;
}

/** A GPU that is lost may no longer give its address, and is then known by the UUID in the log. */
function deviceOf(
  { place, uuid }: Pick<ErrorRecord, "place" | "uuid">,
  devices: readonly Device[],
): Device | undefined {
  return devices.find((one) => placeOf(one) === place) ?? devices.find((one) => one.uuid === uuid);
}

export class ErrorLedger {
  readonly #memory: NodeMemory;
  readonly #pairing: Pairing;
  /** How many events and lines have been taken in, by device and XID, and by `LoggedError.key`. */
  readonly #taken = new Map<string, number>();
  readonly #lost = new Set<string>();
  #lastOrder = 0;
  #previous: Occupancy | undefined;
  #older: { occupancy: Occupancy; at: number } | undefined;

  constructor(memory: NodeMemory, intervalMs: number) {
    this.#memory = memory;
    this.#pairing = new Pairing(2 * maxAgeMs(intervalMs));
  }

  /** `isLost` tells the devices that are down through a fault of their own. */
  post(snapshot: Snapshot, log: KernelLogFacts | undefined, isLost: (device: Device) => boolean): void {
    for (const device of snapshot.devices) {
      this.#followRecovery(device, isLost(device));
      this.#takeEvents(device, snapshot);
    }
    for (const error of log?.errors ?? []) {
      if (error.order > this.#lastOrder) this.#takeLines(error, snapshot);
    }
    // This comes last, so that an old line that withdraws a request cannot undo what the driver asks for now.
    for (const device of snapshot.devices) this.#noteRequest(device);
    if (log?.bookmark !== undefined && log.bookmark !== this.#memory.bookmark) {
      this.#memory.bookmark = log.bookmark;
      this.#memory.hasChanged = true;
    }
    const { devices, workloads, at } = snapshot;
    if (this.#previous && at - (this.#older?.at ?? Number.NEGATIVE_INFINITY) >= OLDER_OCCUPANCY_MS) {
      this.#older = { occupancy: this.#previous, at };
    }
    this.#previous = { devices, workloads };
  }

  /** The records of one kind by device, with the name that the device has or had. */
  byDevice(kind: ErrorRecord["kind"], devices: readonly Device[]): Errors[] {
    const groups = new Map<string, Errors>();
    const groupOf = (owner: Pick<ErrorRecord, "place" | "uuid">): Errors => {
      const { place } = owner;
      const known = deviceOf(owner, devices) ?? [...this.#memory.devices.values()].find((one) => one.place === place);
      const uuid = known?.uuid ?? owner.uuid;
      const group = groups.get(uuid ?? place) ?? { place, device: known?.device ?? place, uuid, records: [] };
      groups.set(uuid ?? place, group);
      return group;
    };
    const groupAt = new Map<string, Errors>();
    for (const record of this.#memory.errors.values()) {
      if (record.kind !== kind) continue;
      const group = groupAt.get(record.place) ?? groupOf(record);
      groupAt.set(record.place, group);
      group.records.push({ ...record });
    }
    for (const known of this.#memory.devices.values()) {
      if (kind === "xid" && known.recovery) (groupAt.get(known.place) ?? groupOf(known)).recovery = known.recovery;
    }
    return [...groups.values()];
  }

  #noteRequest(device: Device): void {
    const asked = device.recoveryAction && POLLED_DRAIN_ACTIONS[device.recoveryAction];
    const known = asked && this.#memory.meet(device);
    if (!known || known.recovery === asked) return;
    known.recovery = asked;
    this.#memory.hasChanged = true;
  }

  #followRecovery(device: Device, isLost: boolean): void {
    const known = device.up ? this.#memory.meet(device) : undefined;
    // A driver that says "none" proves nothing by itself: many faults never make it ask for anything.
    if (known?.recovery && device.recoveryAction === "none") this.#recover(known.place);

    if (isLost) this.#lost.add(device.uuid);
    // Only a GPU that fell off the bus proves its recovery by answering. After other XIDs it may answer now and then.
    if (known && this.#lost.delete(device.uuid)) {
      this.#memory.endFaults(known.place, ({ code }) => code === XID_FELL_OFF_BUS);
    }
  }

  /** The driver has withdrawn its call for a reset or a reboot. That does not plug in a cable, so service is still due. */
  #recover(place: string): void {
    this.#memory.endFaults(place, ({ action }) => action !== "service");
    for (const known of this.#memory.devices.values()) if (known.place === place) known.recovery = undefined;
    this.#memory.hasChanged = true;
  }

  #takeEvents(device: Device, snapshot: Snapshot): void {
    const { uuid, counters, xidLastSeen } = device;
    for (const xid in counters.xidErrors) {
      const arrived = this.#growth(`${uuid} ${xid}`, counters.xidErrors[xid] ?? 0);
      if (arrived === 0) continue;
      const identity = { kind: "xid", code: Number(xid), place: placeOf(device), uuid } as const;
      const count = this.#pairing.unpaired(errorKey(identity), "event", arrived, snapshot.at);
      if (count === 0) continue;
      const time = xidLastSeen?.[xid] ?? snapshot.time;
      const record = this.#record(identity, count, time, xidAction(identity.code, undefined));
      if (record) record.victim = victimOf(uuid, {}, this.#occupancies(snapshot));
    }
  }

  #takeLines(error: LoggedError, snapshot: Snapshot): void {
    this.#lastOrder = error.order;
    const { kind, code, address: place, uuid, recovery, time } = error;
    const identity = { kind, code, place, uuid, fatal: kind === "sxid" ? actionOf(error) !== undefined : undefined };
    const count = this.#pairing.unpaired(errorKey(identity), "line", this.#growth(error.key, error.count), snapshot.at);
    if (recovery?.to === 0 && recovery.from in RECOVERY_DRAIN_ACTIONS) this.#recover(place);
    // A line says more than its event, so it is judged even when it adds nothing to the count.
    const record = this.#record(identity, count, time, actionOf(error));
    // A line without a process leaves the victim that its event has named, but not that of an earlier XID.
    if (!record || (error.pid === undefined && count === 0)) return;
    record.victim = victimOf(deviceOf(identity, snapshot.devices)?.uuid, error, this.#occupancies(snapshot));
  }

  #record(
    identity: Pick<ErrorRecord, "kind" | "code" | "place" | "uuid" | "fatal">,
    count: number,
    time: number,
    action: DrainAction | undefined,
  ): ErrorRecord | undefined {
    const { errors } = this.#memory;
    const key = errorKey(identity);
    if (!errors.has(key) && errors.size >= (action ? 2 * MAX_RECORDS : MAX_RECORDS)) return undefined;
    const record = errors.get(key) ?? { ...identity, count: 0, lastSeen: 0 };
    errors.set(key, record);
    record.count += count;
    record.lastSeen = Math.round(time);
    if (action) {
      record.action = mostThorough([record.action, action]);
      record.since ??= record.lastSeen;
    }
    this.#memory.hasChanged = true;
    return record;
  }

  #growth(key: string, total: number): number {
    const before = this.#taken.get(key) ?? 0;
    this.#taken.set(key, total);
    return total >= before ? total - before : total;
  }

  #occupancies(current: Occupancy): Occupancy[] {
    return [current, this.#previous, this.#older?.occupancy].filter((one) => one !== undefined);
  }
}
