import { ERROR, NVML } from "./constants.ts";
import type { NvmlDevice } from "./device.ts";
import { result } from "./library.ts";
import { Block, STRUCTS } from "./structs.ts";

const REQUEST = STRUCTS.nvmlGpmMetricsGet_t;
const METRIC = STRUCTS.nvmlGpmMetric_t;

// Twice the known size, for a library that is newer than our header.
const request = new Block(2 * REQUEST.size);

export function supportsGpm(device: NvmlDevice): boolean {
  const { version, isSupportedDevice } = STRUCTS.nvmlGpmSupport_t;
  result.setU32(version, NVML.GPM_SUPPORT_VERSION);
  result.setU32(isSupportedDevice, 0);
  return device.call("nvmlGpmQueryDeviceSupport", 0, result.bytes) && Boolean(result.u32(isSupportedDevice));
}

/** Fills `sample` with the counters of a GPU, or of one of its GPU instances. */
export function takeGpmSample(device: NvmlDevice, gpuInstance: number | undefined, sample: bigint): boolean {
  if (gpuInstance === undefined) return device.call("nvmlGpmSampleGet", 0, sample);
  return device.call("nvmlGpmMigSampleGet", gpuInstance, gpuInstance, sample);
}

/** The values in the order of `ids`, of which there may be 98. The samples must be over 100 ms apart. */
export function gpmMetrics(
  device: NvmlDevice,
  older: bigint,
  newer: bigint,
  ids: readonly number[],
): (number | undefined)[] | undefined {
  request.setU32(REQUEST.version, NVML.GPM_METRICS_GET_VERSION);
  request.setU32(REQUEST.numMetrics, ids.length);
  request.view.setBigUint64(REQUEST.sample1, older, true);
  request.view.setBigUint64(REQUEST.sample2, newer, true);
  let at: number = REQUEST.metrics;
  for (const id of ids) {
    request.setU32(at + METRIC.metricId, id);
    request.setU32(at + METRIC.nvmlReturn, ERROR.UNKNOWN);
    request.view.setFloat64(at + METRIC.value, Number.NaN, true);
    at += METRIC.size;
  }
  device.code = device.library.call("nvmlGpmMetricsGet", request.bytes);
  if (device.code !== NVML.SUCCESS) {
    device.onFailure("nvmlGpmMetricsGet", device.code);
    return undefined;
  }
  return ids.map((_, index) => {
    const item = REQUEST.metrics + index * METRIC.size;
    return request.u32(item + METRIC.nvmlReturn) === NVML.SUCCESS ? request.f64(item + METRIC.value) : undefined;
  });
}
