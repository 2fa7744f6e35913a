import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Clock } from "../../../../common/clock.ts";
import type { DeviceSample, Throughput } from "../../../model/device.ts";
import { downDevice, upDevice } from "./assemble.ts";
import { HUNG, NOT_READ } from "./explain.ts";
import type { DriverFacts, GpuIdentity, GpuReading, Limit, Notice, SlowFacts } from "./messages.ts";
import { unidentified } from "./unidentified.ts";
import { XidLog } from "./xids.ts";

/** What is known of the GPU at one index. */
interface Slot {
  identity?: GpuIdentity;
  slow?: SlowFacts;
  reading?: GpuReading;
  readAt: number;
  measuredPcie?: Throughput;
  measuredAt: number;
  downReason?: string;
  /** A call for it has stalled since its last reading. */
  stalled?: boolean;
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
  readonly #xids = new Map<string, XidLog>();
  readonly #clock: Clock;
  readonly #maxAgeMs: number;
  readonly #sysRoot: string;

  constructor(clock: Clock, maxAgeMs: number, sysRoot: string) {
    this.#clock = clock;
    this.#maxAgeMs = maxAgeMs;
    this.#sysRoot = sysRoot;
  }

  get indexes(): number[] {
    return this.#slots.map((_, index) => index);
  }

  /** Whether some GPU has been neither read nor found sick yet. */
  get incomplete(): boolean {
    return !this.driver || this.#slots.some(({ reading, downReason }) => !reading && !downReason);
  }

  get refusedCalls(): string[] {
    return [...new Set(this.#slots.flatMap(({ slow }) => slow?.refused ?? []))].sort();
  }

  hasReading(index: number): boolean {
    return this.#slots[index]?.reading !== undefined;
  }

  isDown(index: number): boolean {
    return this.#slots[index]?.downReason !== undefined;
  }

  /** `sender` stands for the process that sent it. */
  note(notice: Notice, sender: object): void {
    if (notice.kind === "driver") this.#setDriver(notice.driver);
    else if (notice.kind === "identity") this.#identify(notice.identity);
    else if (notice.kind === "passed") this.passedLimits.add(notice.limit);
    else if (notice.kind === "xids") {
      if (this.#xids.get(notice.uuid)?.add(sender, notice.counts) === false) this.passedLimits.add("xidCodes");
    } else {
      const log = this.#xids.get(notice.uuid) ?? new XidLog(this.#clock);
      this.#xids.set(notice.uuid, log);
      log.watchedBy(sender);
    }
  }

  record(reading: GpuReading): void {
    const slot = this.#slots[reading.index];
    // A process from before a renumbering has another GPU under this index.
    if (slot?.identity?.uuid !== reading.uuid) return;
    slot.reading = reading;
    slot.readAt = this.#clock.now() - reading.ageMs;
    slot.slow = reading.slow ?? slot.slow;
    slot.downReason = undefined;
    slot.stalled = false;
    if (!reading.measuredPcie) return;
    slot.measuredPcie = reading.measuredPcie.throughput;
    slot.measuredAt = slot.readAt - reading.measuredPcie.ageMs;
  }

  markStalled(index: number): void {
    const slot = this.#slots[index];
    if (slot) slot.stalled = true;
  }

  markDown(index: number, reason: string): void {
    const slot = this.#slots[index];
    if (slot) Object.assign(slot, { downReason: reason, reading: undefined, measuredPcie: undefined });
  }

  samples(): DeviceSample[] {
    const now = this.#clock.now();
    const samples: DeviceSample[] = [];
    this.#slots.forEach((slot, index) => {
      const { slow, reading, readAt, downReason } = slot;
      if (!reading && !downReason) return;
      const identity = slot.identity ?? unidentified(index, this.driver);
      const xids = this.#xids.get(identity.uuid);
      if (reading && now - readAt <= this.#maxAgeMs) {
        const measuredPcie = now - slot.measuredAt <= this.#maxAgeMs ? slot.measuredPcie : undefined;
        samples.push({ at: readAt, device: upDevice({ identity, slow, reading, measuredPcie, xids }) });
      } else {
        const reason = downReason ?? (slot.stalled ? HUNG : NOT_READ.detail);
        samples.push({ at: now, device: downDevice({ identity, slow, xids }, reason) });
      }
    });
    return samples;
  }

  #setDriver(driver: DriverFacts): void {
    if (this.driver && this.driver.count !== driver.count) this.renumbered = true;
    this.driver = driver;
    this.mostGpus = Math.max(this.mostGpus, driver.count);
    this.#slots = Array.from({ length: driver.count }, (_, index) => this.#slots[index] ?? emptySlot());
  }

  #identify(identity: GpuIdentity): void {
    const { index, uuid, pciBusId } = identity;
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
  return { readAt: 0, measuredAt: 0 };
}
