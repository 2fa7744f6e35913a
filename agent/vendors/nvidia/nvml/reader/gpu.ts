import { maxAgeMs } from "../../../../../common/clock.ts";
import { NVML } from "../../../../../native-bindings/nvml/constants.ts";
import { NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import { readFields } from "../../../../../native-bindings/nvml/fields.ts";
import type { NvmlLibrary } from "../../../../../native-bindings/nvml/library.ts";
import { Block } from "../../../../../native-bindings/nvml/structs.ts";
import type { RecoveryAction } from "../../../../model/device.ts";
import type { ExtraReading } from "../../../../model/extras.ts";
import type { DriverFacts, GpuIdentity, GpuReading, Request } from "../messages.ts";
import { changesSince, type GpuValues } from "../values.ts";
import { extraReads } from "./extras.ts";
import { FAULT_READS, readRecoveryAction } from "./faults.ts";
import { CORE_TEMPERATURE, GAUGE_READS, MEDIA_READS, memoryOf } from "./gauges.ts";
import { readIdentity } from "./identity.ts";
import { Lanes } from "./lanes.ts";
import { NvLinks } from "./nvlink.ts";
import { PCIE_READS, PcieMeter } from "./pcie.ts";
import { GpuProcesses } from "./processes.ts";
import { EVERY, type PlannedRead, Schedule } from "./schedule.ts";
import { now } from "./time.ts";
import { FailedCalls, GpuTrouble } from "./trouble.ts";
import { divided, ratio } from "./units.ts";

/** Reads one GPU by its plan. Any method but `probe` may throw `GpuTrouble`. */
export class Gpu {
  readonly device: NvmlDevice;
  readonly identity: GpuIdentity;
  readonly pcie: PcieMeter;
  readonly lanes: Lanes;
  readonly schedule: Schedule;
  readonly #failures = new FailedCalls();
  readonly #nvlinks = new NvLinks();
  /** With unified memory, the driver's figures about memory and PCIe are stuck at 0 or describe the host. */
  readonly #isUnified: boolean;
  readonly #values: GpuValues = {};
  #sent: GpuValues = {};
  #readAt = now();
  readonly #probeResult = new Block(8);
  #probedMilliwatts: number | undefined;

  constructor(
    library: NvmlLibrary,
    handle: bigint,
    index: number,
    driver: DriverFacts,
    extras: readonly ExtraReading[],
  ) {
    this.device = new NvmlDevice(library, handle, this.#failures.note);
    this.identity = readIdentity(this.device, index, driver);
    this.pcie = new PcieMeter(this.device);
    this.lanes = new Lanes(this.device, this.identity.model);
    this.#isUnified = this.identity.memoryKind === "unified";
    const processes = new GpuProcesses(this.lanes, driver.driverVersion);
    const plan: PlannedRead[] = [
      { seconds: EVERY.round, read: (_device, values) => this.lanes.read(values) },
      ...GAUGE_READS,
      ...MEDIA_READS,
      ...processes.reads,
      ...FAULT_READS,
      ...this.#nvlinks.reads,
      ...(this.#isUnified ? [] : PCIE_READS),
      ...extraReads(extras),
      { seconds: EVERY.seldom, read: () => this.#reviewSetUp() },
      { seconds: EVERY.rarely, read: () => this.#retryEverything() },
    ];
    this.schedule = new Schedule(plan, index);
  }

  /** Finds what the plan depends on: the MIG layout and the links. After a change, everything is read anew. */
  prepare(): void {
    if (!this.lanes.followLayout()) return;
    this.#nvlinks.count(this.device);
    this.schedule.restart();
  }

  /** Makes the round's first call on another thread, and resolves when that returns. It asks for the power. */
  async probe(): Promise<void> {
    const { library, handle, availability } = this.device;
    const hasPower = !availability.isRefused("nvmlDeviceGetPowerUsage");
    const name = hasPower ? "nvmlDeviceGetPowerUsage" : "nvmlDeviceGetUtilizationRates";
    this.#probedMilliwatts = undefined;
    const code = await library.callAside(name, handle, this.#probeResult.clear());
    if (hasPower && code === NVML.SUCCESS) this.#probedMilliwatts = this.#probeResult.u32();
  }

  /** `isProbed` says that `probe` has just returned, so that its answer is current. */
  read({ intervalMs, periodMs }: Request, isProbed: boolean): GpuReading {
    const { device, schedule } = this;
    const values = this.#values;
    const began = now();
    // Values from before a gap would pass for current ones.
    if (began - this.#readAt > maxAgeMs(periodMs)) schedule.restart();
    const hadUtilization = values.utilization !== undefined;
    this.#readVitals(isProbed ? this.#probedMilliwatts : undefined);
    // A GPU stops giving its utilization when MIG is turned on.
    if ((hadUtilization && values.utilization === undefined) || this.lanes.layoutIsStale()) this.prepare();

    const due = schedule.next(values, intervalMs);
    const fields = readFields(
      device,
      due.flatMap((read) => read.fields?.(values) ?? []),
    );
    for (const read of due) {
      this.#failures.unexpected = undefined;
      read.read(device, values, fields);
      schedule.noteOutcome(read, this.#failures.unexpected !== undefined);
    }
    values.refused = this.#failures.refused;
    this.pcie.needed = !values.gpm?.pcie && !this.#isUnified;
    this.#readAt = now();

    const changes = changesSince(this.#sent, values);
    this.#sent = { ...values };
    const ageMs = Math.round(this.#readAt - began);
    return { index: this.identity.index, ageMs, changes, measuredPcie: this.pcie.take() };
  }

  /** A GPU that refuses everything else may still say what it needs. */
  lastWord(): RecoveryAction | undefined {
    try {
      return readRecoveryAction(this.device);
    } catch (error) {
      if (error instanceof GpuTrouble) return undefined;
      throw error;
    }
  }

  /** A GPU that has left the bus may answer "unknown error" to everything, and is down all the same. */
  #readVitals(probedMilliwatts: number | undefined): void {
    const { device } = this;
    const values = this.#values;
    this.#failures.unexpected = undefined;
    const utilization = device.utilization();
    const memory = this.#isUnified ? undefined : memoryOf(device);
    values.utilization = ratio(utilization?.gpu);
    values.memoryUtilization = this.#isUnified ? undefined : ratio(utilization?.memory);
    values.memoryUsedBytes = memory?.used;
    values.memoryTotalBytes = memory?.total;
    values.memoryReservedBytes = memory?.reserved;
    values.powerWatts = divided(probedMilliwatts ?? device.u32("nvmlDeviceGetPowerUsage"), 1000);
    const answers = (values.utilization ?? values.powerWatts ?? values.memoryUsedBytes) !== undefined;
    if (answers || this.#failures.unexpected === undefined) return;
    CORE_TEMPERATURE.read(device, values, new Map());
    if (values.coreCelsius === undefined) throw new GpuTrouble(this.#failures.unexpected);
  }

  #reviewSetUp(): void {
    if (this.schedule.isInFirstRound) return;
    this.device.availability.retryLapsed();
    this.prepare();
  }

  /** A driver under strain has been seen to refuse what it supports, so no refusal is believed for ever. */
  #retryEverything(): void {
    if (this.schedule.isInFirstRound) return;
    this.device.availability.retryAll();
    this.#nvlinks.count(this.device);
  }
}
