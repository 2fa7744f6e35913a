import { type NvmlDevice, UNAVAILABLE } from "../../../../../native-bindings/nvml/device.ts";
import {
  newerProcessSamples,
  PROCESS_LISTS,
  type ProcessList,
  type ProcessSample,
  processSamples,
  type RunningProcess,
  runningProcesses,
} from "../../../../../native-bindings/nvml/processes.ts";
import type { DeviceProcess } from "../../../../model/device.ts";
import type { GpuValues } from "../values.ts";
import { mediaLane } from "./gauges.ts";
import type { Lanes } from "./lanes.ts";
import { EVERY, type PlannedRead } from "./schedule.ts";
import { now } from "./time.ts";
import { ratio } from "./units.ts";

/** The driver samples processes at least once a second, so a shorter interval may find nothing new. */
const DRIVER_PERIOD_MS = 1200;

/** In drivers 535 before 535.104, the newest list functions do not have the layout of the header. */
export function processListsFor(driverVersion = ""): readonly ProcessList[] {
  const [major, minor = 0] = driverVersion.split(".").map(Number);
  return major === 535 && minor < 104 ? PROCESS_LISTS.map((list) => list.slice(1)) : PROCESS_LISTS;
}

/** A GPU, or a MIG device with its partition. */
interface Holder {
  device: NvmlDevice;
  partition?: string;
}

/** Each list gives the whole of a process's memory and not its own share, so a process that is in two counts once. */
function addProcess(found: Map<string, DeviceProcess>, { pid, memoryBytes }: RunningProcess, partition?: string): void {
  const key = `${pid}/${partition}`;
  const earlier = found.get(key)?.memoryBytes;
  if (earlier === undefined || (memoryBytes ?? 0) > earlier) found.set(key, { pid, partition, memoryBytes });
}

/** The processes of one GPU, with their memory and how much they use it. */
export class GpuProcesses {
  readonly #lanes: Lanes;
  readonly #lists: readonly ProcessList[];
  /** The graphics and MPS lists are slow and mostly empty, so one that was empty is left out for a while. */
  readonly #emptyLists = new Set<ProcessList>();
  readonly #use = new ProcessUse();

  readonly reads: readonly PlannedRead[] = [
    { seconds: EVERY.regularly, read: () => this.#emptyLists.clear() },
    { seconds: EVERY.often, read: (device, values) => this.#read(device, values) },
  ];

  constructor(lanes: Lanes, driverVersion: string | undefined) {
    this.#lanes = lanes;
    this.#lists = processListsFor(driverVersion);
  }

  #read(gpu: NvmlDevice, values: GpuValues): void {
    // The GPU's own lists need privileges that those of its MIG devices do not.
    const parts = this.#lanes.instances?.flatMap(({ described: { partition }, devices }) =>
      devices.map((device) => ({ device, partition })),
    );
    const processes = (parts?.length ? this.#list(parts) : undefined) ?? this.#list([{ device: gpu }]);
    const isIdle = values.utilization === 0 && !mediaLane(values, "nvenc") && !mediaLane(values, "nvdec");
    if (processes?.length && !parts) this.#use.add(gpu, processes, isIdle);
    values.processes = processes;
  }

  /** Each process once for each partition that it is on, or `undefined` when a list cannot be read. */
  #list(holders: readonly Holder[]): DeviceProcess[] | undefined {
    const isPartitioned = this.#lanes.instances !== undefined;
    const found = new Map<string, DeviceProcess>();
    for (const list of this.#lists) {
      if (this.#emptyLists.has(list)) continue;
      const isCompute = list === this.#lists[0];
      let listed = 0;
      for (const { device, partition } of holders) {
        const running = runningProcesses(device, list);
        // Without the compute list, an empty result would wrongly say that nothing runs.
        if (!running && (isCompute || !UNAVAILABLE.has(device.code))) return undefined;
        for (const process of running ?? []) {
          addProcess(found, process, partition ?? (isPartitioned ? process.gpuInstance?.toString() : undefined));
          listed++;
        }
      }
      if (listed === 0 && !isCompute) this.#emptyLists.add(list);
    }
    return [...found.values()];
  }
}

/** How much of the GPU each process uses. */
class ProcessUse {
  #latest = new Map<number, ProcessSample>();
  #latestAt = Number.NEGATIVE_INFINITY;
  #lastSeenUs = 0;
  /** The driver has two calls for the samples. The one that last gave some is asked first. */
  #preferred = processSamples;

  /** Fills in the utilizations. `gpuIsIdle` tells "no process ran" from "the driver does not say". */
  add(device: NvmlDevice, processes: DeviceProcess[], gpuIsIdle: boolean): void {
    // The driver's buffer reaches back many seconds, and its timestamps follow a clock that can be set back.
    const wallUs = Date.now() * 1000;
    const oldestUs = wallUs - 2 * DRIVER_PERIOD_MS * 1000;
    const sinceUs = this.#lastSeenUs > oldestUs && this.#lastSeenUs < wallUs + 1000 ? this.#lastSeenUs : oldestUs;
    const samples = this.#samples(device, sinceUs, gpuIsIdle);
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

  #samples(device: NvmlDevice, sinceUs: number, gpuIsIdle: boolean): ProcessSample[] | undefined {
    const samples = this.#preferred(device, sinceUs);
    if (samples && (samples.length > 0 || gpuIsIdle)) return samples;
    const other = this.#preferred === processSamples ? newerProcessSamples : processSamples;
    const others = other(device, sinceUs);
    if (others?.length) this.#preferred = other;
    return others ?? samples;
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
