import { errorName } from "../../../../../native-bindings/nvml/constants.ts";
import { type NvmlDevice, UNAVAILABLE } from "../../../../../native-bindings/nvml/device.ts";
import { supportsGpm } from "../../../../../native-bindings/nvml/gpm.ts";
import type { GpuValues } from "../values.ts";
import { GpmSampler } from "./gpm.ts";
import { laneHint } from "./identity.ts";
import { findInstances, type GpuInstance, readPartition, startSampler } from "./mig.ts";

/** Readings in a row in which GPM fails for no lasting reason, before the lanes are left to DCGM. */
const GPM_STRIKES = 3;

/** The lanes of one GPU and of its MIG instances. It follows the MIG layout, which decides what GPM samples. */
export class Lanes {
  /** `undefined` while MIG is off. */
  instances: GpuInstance[] | undefined;
  readonly #device: NvmlDevice;
  readonly #model: string | undefined;
  #layout: string | undefined;
  #wholeGpm: GpmSampler | undefined;
  /** That of the whole GPU, and those of its instances. Empty without GPM. */
  #samplers: GpmSampler[] = [];
  #strikes = 0;
  /** What the present hint explains, so that it is worked out only once. */
  #explained: string | undefined;

  constructor(device: NvmlDevice, model: string | undefined) {
    this.#device = device;
    this.#model = model;
  }

  get awaitsFirstWindow(): boolean {
    return this.#samplers.some((sampler) => sampler.awaitsFirstWindow);
  }

  /** After a reconfiguration, an old handle may answer for another instance. */
  layoutIsStale(): boolean {
    const moved = ({ described, devices }: GpuInstance): boolean =>
      devices[0]?.text("nvmlDeviceGetUUID") !== described.uuids[0];
    return this.instances?.some(moved) ?? false;
  }

  /** Returns whether the layout has changed. Handles and ids are reused, so GPM starts anew when it has. */
  followLayout(): boolean {
    const device = this.#device;
    const instances = findInstances(device);
    const hasGpm = this.#wholeGpm !== undefined || supportsGpm(device);
    const layout = JSON.stringify([hasGpm, instances?.map(({ described }) => described)]);
    if (layout === this.#layout) {
      this.instances = instances?.map((instance, at) => ({ ...instance, gpm: this.instances?.[at]?.gpm }));
      return false;
    }
    this.free();
    device.availability.retryAll();
    this.#layout = layout;
    this.instances = instances;
    this.#wholeGpm = hasGpm ? new GpmSampler(device) : undefined;
    if (this.#wholeGpm) this.#samplers = [this.#wholeGpm, ...(instances ?? []).map((one) => startSampler(device, one))];
    for (const sampler of this.#samplers) sampler.read();
    return true;
  }

  read(values: GpuValues): void {
    values.gpm = this.#wholeGpm?.read();
    values.partitions = this.instances?.map(readPartition);
    const failure = this.#failure();
    this.#strikes = failure === undefined ? 0 : this.#strikes + 1;
    const isBroken = failure !== undefined && (UNAVAILABLE.has(failure) || this.#strikes >= GPM_STRIKES);
    const error = isBroken ? errorName(failure) : undefined;
    values.laneSource = this.#wholeGpm && !isBroken ? "gpm" : "none";
    const situation = `${values.laneSource} ${error}`;
    if (situation === this.#explained) return;
    values.laneHint = values.laneSource === "gpm" ? undefined : laneHint(this.#device, this.#model, error);
    this.#explained = situation;
  }

  free(): void {
    for (const sampler of this.#samplers) sampler.free();
    this.#samplers = [];
  }

  /** The code with which GPM fails everywhere on this GPU. A GPU in MIG mode need not answer for itself. */
  #failure(): number | undefined {
    const samplers = this.instances ? this.#samplers.slice(1) : this.#samplers;
    return samplers.every(({ failure }) => failure !== undefined) ? samplers[0]?.failure : undefined;
  }
}
