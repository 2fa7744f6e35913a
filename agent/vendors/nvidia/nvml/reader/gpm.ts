import { ERROR, GPM_METRIC as METRIC } from "../../../../../native-bindings/nvml/constants.ts";
import type { NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import { gpmMetrics, takeGpmSample } from "../../../../../native-bindings/nvml/gpm.ts";
import type { Lane, PerLane } from "../../../../model/device.ts";
import { type GpmReading, ifAny } from "../values.ts";
import { now } from "./time.ts";
import { ratio, scaled } from "./units.ts";

/** The driver wants two samples more than 100 ms apart. */
export const GPM_WINDOW_MS = 120;
/** A longer window is a gap in sampling, and its mean would pass for the present. */
const LONGEST_WINDOW_MS = 180_000;
const MIB = 2 ** 20;

interface LaneMetrics {
  lane: Lane;
  ids: number[];
}

const COMPUTE_LANES: LaneMetrics[] = [
  { lane: "sm", ids: [METRIC.SM_UTIL] },
  { lane: "tensor", ids: [METRIC.ANY_TENSOR_UTIL] },
  { lane: "fp16", ids: [METRIC.FP16_UTIL] },
  { lane: "fp32", ids: [METRIC.FP32_UTIL] },
  { lane: "fp64", ids: [METRIC.FP64_UTIL] },
  { lane: "int", ids: [METRIC.INTEGER_UTIL] },
  { lane: "dram", ids: [METRIC.DRAM_BW_UTIL] },
];

const range = (first: number, last: number): number[] => Array.from({ length: last - first + 1 }, (_, n) => first + n);

/** A media lane is the mean of the engines that answer. */
const MEDIA_LANES: LaneMetrics[] = [
  { lane: "nvenc", ids: range(METRIC.NVENC_0_UTIL, METRIC.NVENC_3_UTIL) },
  { lane: "nvdec", ids: range(METRIC.NVDEC_0_UTIL, METRIC.NVDEC_7_UTIL) },
  { lane: "nvjpg", ids: range(METRIC.NVJPG_0_UTIL, METRIC.NVJPG_7_UTIL) },
  { lane: "ofa", ids: range(METRIC.NVOFA_0_UTIL, METRIC.NVOFA_1_UTIL) },
];

/** They lead every request, in this order. */
const LEADING: number[] = [
  METRIC.GRAPHICS_UTIL,
  METRIC.SM_OCCUPANCY,
  METRIC.PCIE_TX_PER_SEC,
  METRIC.PCIE_RX_PER_SEC,
  METRIC.NVLINK_TOTAL_TX_PER_SEC,
  METRIC.NVLINK_TOTAL_RX_PER_SEC,
];

/** The GPM counters of one GPU or GPU instance. Each reading covers all the time since the one before. */
export class GpmSampler {
  /** The code of the latest failure, while nothing has succeeded since. */
  failure: number | undefined;
  readonly #device: NvmlDevice;
  readonly #gpuInstance: number | undefined;
  #older: bigint | undefined;
  #newer: bigint | undefined;
  #sampledAt: number | undefined;
  #reading: GpmReading | undefined;
  #lanes: LaneMetrics[];
  #ids: number[];

  constructor(device: NvmlDevice, gpuInstance?: number) {
    this.#device = device;
    this.#gpuInstance = gpuInstance;
    this.#lanes = [...COMPUTE_LANES, ...MEDIA_LANES];
    this.#ids = this.#lanes.flatMap(({ ids }) => ids);
    this.#older = device.library.create("nvmlGpmSampleAlloc");
    this.#newer = device.library.create("nvmlGpmSampleAlloc");
  }

  get awaitsFirstWindow(): boolean {
    return !this.#reading && this.#sampledAt !== undefined && now() - this.#sampledAt < GPM_WINDOW_MS;
  }

  read(): GpmReading | undefined {
    const window = now() - (this.#sampledAt ?? Number.NEGATIVE_INFINITY);
    if (window < GPM_WINDOW_MS - 10) return this.#reading;
    // The two buffers take turns: the last sample becomes the older one, and the one before it is overwritten.
    const older = this.#newer;
    const newer = this.#older;
    this.#reading = undefined;
    this.#sampledAt = undefined;
    if (older === undefined || newer === undefined) return this.#fail(ERROR.MEMORY);
    if (!takeGpmSample(this.#device, this.#gpuInstance, newer)) return this.#fail(this.#device.code);
    this.#older = older;
    this.#newer = newer;
    this.#sampledAt = now();
    if (window > LONGEST_WINDOW_MS) return undefined;

    const values = this.#metrics(older, newer);
    this.#reading = values && this.#decode(values);
    if (!this.#reading?.lanes) return this.#fail(values ? ERROR.NO_DATA : this.#device.code);
    this.failure = undefined;
    return this.#reading;
  }

  free(): void {
    for (const sample of [this.#older, this.#newer]) {
      if (sample !== undefined) this.#device.library.call("nvmlGpmSampleFree", sample);
    }
    this.#older = undefined;
    this.#newer = undefined;
  }

  /** A driver may refuse the whole request for a metric that is newer than itself, so those are then left out. */
  #metrics(older: bigint, newer: bigint): (number | undefined)[] | undefined {
    const values = gpmMetrics(this.#device, older, newer, LEADING.concat(this.#ids));
    if (values || this.#lanes.length === COMPUTE_LANES.length) return values;
    const ids = COMPUTE_LANES.flatMap(({ ids }) => ids);
    const fewer = gpmMetrics(this.#device, older, newer, LEADING.concat(ids));
    if (!fewer) return undefined;
    this.#lanes = COMPUTE_LANES;
    this.#ids = ids;
    return fewer;
  }

  #decode(values: (number | undefined)[]): GpmReading {
    const lanes: PerLane = {};
    let at = LEADING.length;
    for (const { lane, ids } of this.#lanes) {
      let sum = 0;
      let answered = 0;
      for (const end = at + ids.length; at < end; at++) {
        if (ratio(values[at]) === undefined) continue;
        sum += values[at] ?? 0;
        answered++;
      }
      if (answered > 0) lanes[lane] = ratio(sum / answered);
    }
    return {
      lanes: ifAny(lanes),
      graphicsEngineActive: ratio(values[0]),
      smOccupancy: ratio(values[1]),
      pcie: ifAny({ txBytesPerSecond: scaled(values[2], MIB), rxBytesPerSecond: scaled(values[3], MIB) }),
      nvlink: ifAny({ txBytesPerSecond: scaled(values[4], MIB), rxBytesPerSecond: scaled(values[5], MIB) }),
    };
  }

  #fail(code: number): undefined {
    // A remembered refusal answers NOT_SUPPORTED, which says less than the refusal itself did.
    if (this.failure === undefined || code !== ERROR.NOT_SUPPORTED) this.failure = code;
    this.#reading = undefined;
    return undefined;
  }
}
