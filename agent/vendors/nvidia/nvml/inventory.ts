import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Clock, maxAgeMs } from "../../../../common/clock.ts";
import type { DeviceSample, Throughput } from "../../../model/device.ts";
import { downDevice, type Outage, upDevice } from "./assemble.ts";
import { DRIVER_STUCK, HUNG, NOT_READ } from "./explain.ts";
import { LinksSeen } from "./links-seen.ts";
import type { DriverFacts, GpuIdentity, GpuReading, Limit, Notice } from "./messages.ts";
import { unidentified } from "./unidentified.ts";
import { applyChanges, type GpuValues } from "./values.ts";
import { XidLog } from "./xids.ts";

/**
 * A reading is dated when its message arrives, which on a busy host can be late. One that seems to follow a stall by
 * less than this may have been taken before it, and so does not show that the driver still answers.
 */
const LATE_DELIVERY_MS = 1000;

/** What is known of the GPU at one index. */
interface Slot {
  identity?: GpuIdentity;
  values?: GpuValues;
  /** When the calls of its latest reading began. */
  readAt: number;
  measuredPcie?: Throughput;
  measuredAt: number;
  /** How long a slow driver takes to get round to it. Its reading stays current for several times that. */
  cycleMs: number;
  /** When a call for it began that has not returned. */
  stalledSince?: number;
  /** `hung` leaves open whether the GPU or the driver is to blame, which shows only in how the other GPUs do. */
  down?: Outage | "hung";
}

/** What one driver process has sent of one GPU. It sends only changes, so each process has its own copy. */
interface SentGpu {
  uuid: string;
  values: GpuValues;
}

function numaNodeOf(sysRoot: string, busId = ""): number | undefined {
  try {
    // sysfs writes the address in lower case, and its domain with four digits where that is enough.
    const address = busId.toLowerCase().replace(/^0{1,4}(?=[\da-f]{4,}:)/, "");
    const node = Number.parseInt(readFileSync(join(sysRoot, "bus/pci/devices", address, "numa_node"), "utf8"), 10);
    return node >= 0 ? node : undefined;
  } catch {
    return undefined;
  }
}

/** All that the driver processes have reported. It outlives them. */
export class Inventory {
  driver: DriverFacts | undefined;
  /** Set when a process sees other GPUs than those before it did. The supervisor clears it. */
  renumbered = false;
  /** The highest count so far. A GPU that leaves the bus can also leave the count. */
  mostGpus = 0;
  readonly passedLimits = new Set<Limit>();
  #slots: Slot[] = [];
  readonly #sent = new WeakMap<object, Map<number, SentGpu>>();
  readonly #xids = new Map<string, XidLog>();
  readonly #links = new Map<string, LinksSeen>();
  readonly #clock: Clock;
  readonly #pace: { periodMs: number };
  readonly #sysRoot: string;

  constructor(clock: Clock, pace: { periodMs: number }, sysRoot: string) {
    this.#clock = clock;
    this.#pace = pace;
    this.#sysRoot = sysRoot;
  }

  get indexes(): number[] {
    return this.#slots.map((_, index) => index);
  }

  /** Whether some GPU has been neither read nor found sick yet. */
  get incomplete(): boolean {
    return !this.driver || this.#slots.some(({ values, down }) => !values && !down);
  }

  get refusedCalls(): string[] {
    return [...new Set(this.#slots.flatMap(({ values }) => values?.refused ?? []))].sort();
  }

  hasReading(index: number): boolean {
    return this.#slots[index]?.values !== undefined && !this.isDown(index);
  }

  isDown(index: number): boolean {
    return this.#slots[index]?.down !== undefined;
  }

  /** `sender` stands for the process that sent it. */
  note(notice: Notice, sender: object): void {
    if (notice.kind === "readings") for (const reading of notice.readings) this.#record(reading, sender);
    else if (notice.kind === "driver") this.#setDriver(notice.driver);
    else if (notice.kind === "identity") this.#identify(notice.identity, sender);
    else if (notice.kind === "passed") this.passedLimits.add(notice.limit);
    else if (notice.kind === "xids") {
      if (this.#xids.get(notice.uuid)?.add(sender, notice.counts) === false) this.passedLimits.add("xidCodes");
    } else {
      const log = this.#xids.get(notice.uuid) ?? new XidLog(this.#clock);
      this.#xids.set(notice.uuid, log);
      log.watchedBy(sender);
    }
  }

  /** Notes that the driver, though slow, has been answering for `elapsedMs` on its way to this GPU's next reading. */
  markSlow(index: number, elapsedMs: number): void {
    const slot = this.#slots[index];
    if (!slot || !this.#isCurrent(slot, slot.readAt)) return;
    slot.cycleMs = Math.max(slot.cycleMs, elapsedMs);
  }

  /** Notes that a whole round, with this GPU's reading in it, took `tookMs`. */
  markCycle(index: number, tookMs: number): void {
    const slot = this.#slots[index];
    if (slot) slot.cycleMs = tookMs;
  }

  markStalled(index: number, forMs: number): void {
    const slot = this.#slots[index];
    if (slot) slot.stalledSince ??= this.#clock.now() - forMs;
  }

  markHung(index: number, forMs: number): void {
    this.markStalled(index, forMs);
    const slot = this.#slots[index];
    if (slot) slot.down = "hung";
  }

  markDown(index: number, outage: Outage): void {
    const slot = this.#slots[index];
    if (slot) slot.down = outage;
  }

  /** A reading alone does not bring a GPU back, since a later call of the same round may still hang. */
  markUp(index: number): void {
    const slot = this.#slots[index];
    if (!slot) return;
    slot.down = undefined;
    slot.stalledSince = undefined;
  }

  samples(): DeviceSample[] {
    const now = this.#clock.now();
    const samples: DeviceSample[] = [];
    this.#slots.forEach((slot, index) => {
      const { values, readAt } = slot;
      if (!values && !slot.down) return;
      const identity = slot.identity ?? unidentified(index, this.driver);
      const xids = this.#xids.get(identity.uuid);
      if (values && this.#isCurrent(slot, readAt)) {
        const measuredPcie = this.#isCurrent(slot, slot.measuredAt) ? slot.measuredPcie : undefined;
        const lostLinks = this.#links.get(identity.uuid)?.lost;
        samples.push({ at: readAt, device: upDevice({ identity, values, measuredPcie, lostLinks, xids }) });
      } else {
        samples.push({ at: now, device: downDevice(identity, values, xids, this.#outageOf(slot)) });
      }
    });
    return samples;
  }

  #isCurrent({ down, cycleMs }: Slot, readAt: number): boolean {
    return !down && this.#clock.now() - readAt <= maxAgeMs(Math.max(this.#pace.periodMs, cycleMs));
  }

  /** Whether the driver has answered for another GPU while this one's call was stuck, or there is no other. */
  #stallIsItsOwn(slot: Slot): boolean {
    const { stalledSince } = slot;
    if (stalledSince === undefined) return false;
    return (
      this.#slots.length === 1 ||
      this.#slots.some((other) => other !== slot && other.values && other.readAt > stalledSince + LATE_DELIVERY_MS)
    );
  }

  #outageOf(slot: Slot): Outage {
    if (typeof slot.down === "object") return slot.down;
    if (this.#stallIsItsOwn(slot)) return { downReason: HUNG };
    const noneIsRead = !this.#slots.some((one) => one.values && this.#isCurrent(one, one.readAt));
    const allWait = this.#slots.some((one) => one.stalledSince !== undefined && !this.#stallIsItsOwn(one));
    return { downReason: (noneIsRead || allWait ? DRIVER_STUCK : NOT_READ).detail, downCause: "driver" };
  }

  #record({ index, ageMs, changes, measuredPcie }: GpuReading, sender: object): void {
    const sent = this.#sent.get(sender)?.get(index);
    if (!sent) return;
    const { uuid, values } = sent;
    applyChanges(values, changes);
    const slot = this.#slots[index];
    // A process from before a renumbering has another GPU under this index.
    if (slot?.identity?.uuid !== uuid) return;
    slot.values = values;
    slot.readAt = this.#clock.now() - ageMs;
    slot.cycleMs = Math.max(slot.cycleMs, ageMs);
    if (slot.down === undefined) slot.stalledSince = undefined;
    if (changes.nvlinkStates !== undefined) {
      const links = this.#links.get(uuid) ?? new LinksSeen();
      this.#links.set(uuid, links);
      links.follow(values.nvlinkStates, values.partitions !== undefined);
    }
    if (!measuredPcie) return;
    slot.measuredPcie = measuredPcie.throughput;
    slot.measuredAt = this.#clock.now() - measuredPcie.ageMs;
  }

  #setDriver(driver: DriverFacts): void {
    if (this.driver && this.driver.count !== driver.count) this.renumbered = true;
    this.driver = driver;
    this.mostGpus = Math.max(this.mostGpus, driver.count);
    this.#slots = Array.from({ length: driver.count }, (_, index) => this.#slots[index] ?? emptySlot());
  }

  #identify(identity: GpuIdentity, sender: object): void {
    const { index, uuid, pciBusId } = identity;
    const sent = this.#sent.get(sender) ?? new Map<number, SentGpu>();
    this.#sent.set(sender, sent.set(index, { uuid, values: {} }));
    const before = this.#slots[index]?.identity;
    if (before && before.uuid !== uuid) {
      this.renumbered = true;
      const stale = (slot: Slot): boolean => slot.identity === before || slot.identity?.uuid === uuid;
      this.#slots = this.#slots.map((slot) => (stale(slot) ? emptySlot() : slot));
    }
    const slot = this.#slots[index];
    if (slot) slot.identity = { ...identity, numaNode: numaNodeOf(this.#sysRoot, pciBusId) };
  }
}

function emptySlot(): Slot {
  return { readAt: 0, measuredAt: 0, cycleMs: 0 };
}
