import { type NvmlDevice, UNAVAILABLE } from "../../../../../native-bindings/nvml/device.ts";
import {
  PROCESS_LISTS,
  type ProcessList,
  type ProcessSample,
  processSamples,
  runningProcesses,
} from "../../../../../native-bindings/nvml/processes.ts";
import type { DeviceProcess } from "../../../../model/device.ts";
import { now } from "./time.ts";
import { ratio } from "./units.ts";

/** The driver samples processes at least once a second, so a shorter interval may find nothing new. */
const DRIVER_PERIOD_MS = 1200;

/** In drivers 535 before 535.104, the newest list functions do not have the layout of the header. */
export function processListsFor(driverVersion = ""): readonly ProcessList[] {
  const [major, minor = 0] = driverVersion.split(".").map(Number);
  return major === 535 && minor < 104 ? PROCESS_LISTS.map((list) => list.slice(1)) : PROCESS_LISTS;
}

/**
 * Each process of these devices once for each partition that it is on, or `undefined` when a list cannot be read.
 * A MIG device brings its partition; on the GPU itself `partitioned` takes it from each entry.
 */
export function listProcesses(
  devices: readonly { device: NvmlDevice; partition?: string }[],
  lists: readonly ProcessList[],
  partitioned: boolean,
): DeviceProcess[] | undefined {
  const found = new Map<string | number, DeviceProcess>();
  for (const { device, partition: own } of devices) {
    for (const list of lists) {
      const running = runningProcesses(device, list);
      // Without the compute list, an empty result would wrongly say that nothing runs.
      if (!running && (list === lists[0] || !UNAVAILABLE.has(device.code))) return undefined;
      for (const { pid, memoryBytes, gpuInstance } of running ?? []) {
        const partition = own ?? (partitioned ? gpuInstance?.toString() : undefined);
        const key = partition === undefined ? pid : `${pid}/${partition}`;
        // Each list gives the whole of a process's memory, not its own share.
        const earlier = found.get(key)?.memoryBytes;
        if (earlier === undefined || (memoryBytes ?? 0) > earlier) found.set(key, { pid, partition, memoryBytes });
      }
    }
  }
  return [...found.values()];
}

/** How much of the GPU each process uses. */
export class ProcessUse {
  readonly #device: NvmlDevice;
  #latest = new Map<number, ProcessSample>();
  #latestAt = Number.NEGATIVE_INFINITY;
  #lastSeenUs = 0;

  constructor(device: NvmlDevice) {
    this.#device = device;
  }

  /** Fills in the utilizations. `gpuIsIdle` tells "no process ran" from "the driver does not say". */
  add(processes: DeviceProcess[], gpuIsIdle: boolean): void {
    // The driver's buffer reaches back many seconds, and its timestamps follow a clock that can be set back.
    const wallUs = Date.now() * 1000;
    const oldestUs = wallUs - 2 * DRIVER_PERIOD_MS * 1000;
    const sinceUs = this.#lastSeenUs > oldestUs && this.#lastSeenUs < wallUs + 1000 ? this.#lastSeenUs : oldestUs;
    const samples = processSamples(this.#device, sinceUs);
    if (!samples) return;
    if (samples.length > 0) this.#keep(samples);
    else if (gpuIsIdle) this.#latest.clear();
    else if (now() - this.#latestAt > DRIVER_PERIOD_MS) return;

    for (const entry of processes) {
      const sample = this.#latest.get(entry.pid);
      entry.utilization = sample ? ratio(sample.sm) : 0;
      entry.encoderUtilization = sample ? ratio(sample.encoder) : 0;
      entry.decoderUtilization = sample ? ratio(sample.decoder) : 0;
    }
  }

  #keep(samples: ProcessSample[]): void {
    this.#latest = new Map();
    this.#latestAt = now();
    this.#lastSeenUs = 0;
    for (const sample of samples) {
      if (sample.timestampUs >= (this.#latest.get(sample.pid)?.timestampUs ?? 0)) this.#latest.set(sample.pid, sample);
      this.#lastSeenUs = Math.max(this.#lastSeenUs, sample.timestampUs);
    }
  }
}
