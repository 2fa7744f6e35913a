import { errorName } from "../../../../../native-bindings/nvml/constants.ts";
import { NvmlDevice, UNAVAILABLE } from "../../../../../native-bindings/nvml/device.ts";
import { supportsGpm } from "../../../../../native-bindings/nvml/gpm.ts";
import type { NvmlLibrary } from "../../../../../native-bindings/nvml/library.ts";
import type { ProcessList } from "../../../../../native-bindings/nvml/processes.ts";
import type { DeviceProcess, DeviceReadings } from "../../../../model/device.ts";
import type { DriverFacts, GpuIdentity, GpuReading, SlowFacts } from "../messages.ts";
import { GpmSampler } from "./gpm.ts";
import { GpuTrouble, Health } from "./health.ts";
import { laneHint, readIdentity } from "./identity.ts";
import { NvLinks, PcieMeter } from "./links.ts";
import { findInstances, type GpuInstance, readPartition, startSampler } from "./mig.ts";
import { listProcesses, ProcessUse, processListsFor } from "./processes.ts";
import { fastReadings, mediaLanes, slowCounters, slowReadings } from "./readings.ts";
import { now } from "./time.ts";
import { divided, ifAny } from "./units.ts";

/** Every third sample at the default interval, which keeps slow facts well under the 5 s after which they expire. */
const SLOW_EVERY_MS = 2500;
const RETRY_UNAVAILABLE_MS = 10_000;
/** Readings in a row in which GPM fails for no lasting reason, before the lanes are left to DCGM. */
const GPM_STRIKES = 3;

/** Reads one GPU. Any method may throw `GpuTrouble`. */
export class Gpu {
  readonly device: NvmlDevice;
  readonly identity: GpuIdentity;
  readonly pcie: PcieMeter;
  readonly #health = new Health();
  readonly #nvlinks: NvLinks;
  readonly #processUse: ProcessUse;
  readonly #processLists: readonly ProcessList[];
  readonly #unified: boolean;
  #instances: GpuInstance[] | undefined;
  #layout: string | undefined;
  #wholeGpm: GpmSampler | undefined;
  /** That of the whole GPU, and those of its instances. Empty without GPM. */
  #samplers: GpmSampler[] = [];
  #gpmStrikes = 0;
  #sentSlow = "";
  #slowAt = Number.NEGATIVE_INFINITY;
  #retriedAt = now();

  constructor(library: NvmlLibrary, handle: bigint, index: number, driver: DriverFacts) {
    this.device = new NvmlDevice(library, handle, this.#health.onFailure);
    this.identity = readIdentity(this.device, index, driver);
    this.pcie = new PcieMeter(this.device);
    this.#nvlinks = new NvLinks(this.device);
    this.#processUse = new ProcessUse(this.device);
    this.#processLists = processListsFor(driver.driverVersion);
    this.#unified = this.identity.memoryKind === "unified";
  }

  get awaitsFirstWindow(): boolean {
    return this.#samplers.some((sampler) => sampler.awaitsFirstWindow);
  }

  /** Follows the MIG layout. Handles and ids are reused, so GPM starts anew whenever it changes. */
  prepare(): void {
    const instances = findInstances(this.device);
    const hasGpm = supportsGpm(this.device);
    const layout = JSON.stringify([hasGpm, instances?.map(({ described }) => described)]);
    if (layout === this.#layout) {
      this.#instances = instances?.map((instance, at) => ({ ...instance, gpm: this.#instances?.[at]?.gpm }));
      return;
    }
    this.free();
    this.device.retryUnavailable();
    this.#layout = layout;
    this.#instances = instances;
    this.#wholeGpm = hasGpm ? new GpmSampler(this.device, undefined, mediaLanes(this.device)) : undefined;
    if (!this.#wholeGpm) return;
    this.#samplers = [this.#wholeGpm, ...(instances ?? []).map((instance) => startSampler(this.device, instance))];
    for (const sampler of this.#samplers) sampler.read();
  }

  read(): GpuReading {
    const { device } = this;
    const readings = this.#vitalReadings();
    const isSlowTurn = now() - this.#slowAt >= SLOW_EVERY_MS;
    if (isSlowTurn) this.#slowAt = now();
    if (isSlowTurn || this.#layoutIsStale()) this.#refresh();
    const nvlinkState = isSlowTurn ? this.#nvlinks.state() : undefined;

    const gpm = this.#wholeGpm?.read();
    const media = mediaLanes(device);
    const traffic = this.#nvlinks.traffic();
    readings.lanes = ifAny(Object.assign(media, gpm?.lanes));
    readings.smOccupancy = gpm?.smOccupancy;
    readings.graphicsEngineActive = gpm?.graphicsEngineActive;
    readings.pcie = this.#unified ? undefined : gpm?.pcie;
    readings.nvlink = traffic && (gpm?.nvlink ?? traffic.throughput);
    readings.partitions = this.#instances?.map(readPartition);
    readings.processes = this.#processes(readings);
    this.pcie.needed = !readings.pcie && !this.#unified;
    this.#gpmStrikes = this.#gpmFailure() === undefined ? 0 : this.#gpmStrikes + 1;

    return {
      index: this.identity.index,
      uuid: this.identity.uuid,
      ageMs: 0,
      readings,
      counters: {
        energyJoules: divided(device.u64("nvmlDeviceGetTotalEnergyConsumption"), 1000),
        nvlinkTxBytes: traffic?.txBytes,
        nvlinkRxBytes: traffic?.rxBytes,
      },
      throttleMask: device.throttleMask(),
      slow: isSlowTurn ? this.#slowFactsIfChanged(nvlinkState) : undefined,
      measuredPcie: this.pcie.take(),
    };
  }

  free(): void {
    for (const sampler of this.#samplers) sampler.free();
    this.#samplers = [];
  }

  /** A GPU that has left the bus may answer "unknown error" to everything, and is down all the same. */
  #vitalReadings(): GpuReading["readings"] {
    this.#health.unexpected = undefined;
    const readings = fastReadings(this.device, this.#unified);
    const { utilization, powerWatts, temperatureCelsius, memoryUsedBytes } = readings;
    const answers = (utilization ?? powerWatts ?? temperatureCelsius ?? memoryUsedBytes) !== undefined;
    if (!answers && this.#health.unexpected !== undefined) throw new GpuTrouble(this.#health.unexpected);
    return readings;
  }

  /** After a reconfiguration, an old handle may answer for another instance. */
  #layoutIsStale(): boolean {
    const moved = ({ described, devices }: GpuInstance): boolean =>
      devices[0]?.text("nvmlDeviceGetUUID") !== described.uuids[0];
    return this.#instances?.some(moved) ?? false;
  }

  #refresh(): void {
    if (now() - this.#retriedAt >= RETRY_UNAVAILABLE_MS) {
      this.#retriedAt = now();
      this.device.retryUnavailable();
    }
    this.prepare();
  }

  #processes({ utilization, lanes }: DeviceReadings): DeviceProcess[] | undefined {
    const whole = [{ device: this.device }];
    if (this.#instances) {
      // The GPU's own lists need privileges that those of its MIG devices do not.
      const parts = this.#instances.flatMap(({ described: { partition }, devices }) =>
        devices.map((device) => ({ device, partition })),
      );
      const listed = parts.length > 0 ? listProcesses(parts, this.#processLists, true) : undefined;
      return listed ?? listProcesses(whole, this.#processLists, true);
    }
    const processes = listProcesses(whole, this.#processLists, false);
    if (processes?.length) this.#processUse.add(processes, utilization === 0 && !lanes?.nvenc && !lanes?.nvdec);
    return processes;
  }

  /** The code with which GPM fails everywhere on this GPU. A GPU in MIG mode need not answer for itself. */
  #gpmFailure(): number | undefined {
    const samplers = this.#instances ? this.#samplers.slice(1) : this.#samplers;
    return samplers.every(({ failure }) => failure !== undefined) ? samplers[0]?.failure : undefined;
  }

  #laneSupport(): Pick<SlowFacts["readings"], "laneSource" | "laneHint"> {
    const failure = this.#gpmFailure();
    const broken = failure !== undefined && (UNAVAILABLE.has(failure) || this.#gpmStrikes >= GPM_STRIKES);
    if (this.#wholeGpm && !broken) return { laneSource: "gpm" };
    const hint = laneHint(this.device, this.identity.model, broken ? errorName(failure) : undefined);
    return { laneSource: "none", laneHint: hint };
  }

  #slowFactsIfChanged(nvlink: DeviceReadings["nvlink"]): SlowFacts | undefined {
    const facts = {
      readings: { ...slowReadings(this.device, this.#unified), nvlink, ...this.#laneSupport() },
      counters: { ...slowCounters(this.device, this.#unified), nvlinkErrors: this.#nvlinks.errors() },
      refused: [...this.#health.refused],
    };
    const text = JSON.stringify(facts);
    if (text === this.#sentSlow) return undefined;
    this.#sentSlow = text;
    return facts;
  }
}
