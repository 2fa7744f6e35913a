// The readings that take one call each and keep no state.
import { FIELD, NVML } from "../../../../../native-bindings/nvml/constants.ts";
import type { Memory, NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import { FieldQuery } from "../../../../../native-bindings/nvml/fields.ts";
import type { DeviceCounters, DeviceReadings, PerLane } from "../../../../model/device.ts";
import type { GpuReading } from "../messages.ts";
import { atMost, celsius, divided, flag, ifAny, ratio, scaled } from "./units.ts";

const MEGA = 1e6;
/** A fan's target speed may be above its rated one. */
const FASTEST_FAN_PERCENT = 200;

const MEMORY_TEMPERATURE = new FieldQuery([{ id: FIELD.MEMORY_TEMP }]);
const RETIRED_PAGES = new FieldQuery(
  [FIELD.RETIRED_SBE, FIELD.RETIRED_DBE, FIELD.RETIRED_PENDING].map((id) => ({ id })),
);

export function memoryOf(device: NvmlDevice): Memory | undefined {
  const memory = device.memory();
  if (!memory?.total) return undefined;
  const { total } = memory;
  return { total, used: atMost(memory.used, total), reserved: atMost(memory.reserved, total) };
}

export function mediaLanes(device: NvmlDevice): PerLane {
  return {
    nvenc: ratio(device.firstU32("nvmlDeviceGetEncoderUtilization")),
    nvdec: ratio(device.firstU32("nvmlDeviceGetDecoderUtilization")),
    nvjpg: ratio(device.firstU32("nvmlDeviceGetJpgUtilization")),
    ofa: ratio(device.firstU32("nvmlDeviceGetOfaUtilization")),
  };
}

/** With unified memory, the driver's figures about memory are stuck at 0 or describe the host. */
export function fastReadings(device: NvmlDevice, unified: boolean): GpuReading["readings"] {
  const utilization = device.utilization();
  const memory = unified ? undefined : memoryOf(device);
  const encoder = device.encoderStats();
  return {
    utilization: ratio(utilization?.gpu),
    memoryUtilization: unified ? undefined : ratio(utilization?.memory),
    memoryUsedBytes: memory?.used,
    memoryTotalBytes: memory?.total,
    memoryReservedBytes: memory?.reserved,
    powerWatts: divided(device.u32("nvmlDeviceGetPowerUsage"), 1000),
    temperatureCelsius: ifAny({
      core: celsius(device.temperature()),
      memory: celsius(MEMORY_TEMPERATURE.read(device)[0]),
    }),
    clockHertz: ifAny({
      core: scaled(device.u32Of("nvmlDeviceGetClockInfo", NVML.CLOCK_SM), MEGA),
      memory: scaled(device.u32Of("nvmlDeviceGetClockInfo", NVML.CLOCK_MEM), MEGA),
      video: scaled(device.u32Of("nvmlDeviceGetClockInfo", NVML.CLOCK_VIDEO), MEGA),
    }),
    fanRatio: divided(atMost(device.u32("nvmlDeviceGetFanSpeed"), FASTEST_FAN_PERCENT), 100),
    performanceState: atMost(device.u32("nvmlDeviceGetPerformanceState"), NVML.PSTATE_15),
    encoder: encoder && {
      sessions: encoder.sessions,
      framesPerSecond: encoder.fps,
      // A mean over no sessions is no latency.
      latencySeconds: encoder.sessions ? divided(encoder.latencyUs, MEGA) : undefined,
    },
    // Filled in by the caller. Naming them here gives every reading the same shape.
    lanes: undefined,
    smOccupancy: undefined,
    graphicsEngineActive: undefined,
    pcie: undefined,
    nvlink: undefined,
    partitions: undefined,
    processes: undefined,
  };
}

function eccErrors(device: NvmlDevice, scope: number): DeviceCounters["eccErrors"] {
  return ifAny({
    corrected: device.eccErrors(NVML.MEMORY_ERROR_TYPE_CORRECTED, scope),
    uncorrected: device.eccErrors(NVML.MEMORY_ERROR_TYPE_UNCORRECTED, scope),
  });
}

/** A system-on-chip reports a PCIe link that its GPU does not use. */
export function slowReadings(device: NvmlDevice, unified: boolean): DeviceReadings {
  const limit = device.u32("nvmlDeviceGetEnforcedPowerLimit") || device.u32("nvmlDeviceGetPowerManagementLimit");
  const rows = device.remappedRows();
  const [corrected, uncorrected, pending] = RETIRED_PAGES.read(device);
  return {
    powerLimitWatts: divided(limit || undefined, 1000),
    slowdownCelsius: celsius(device.u32Of("nvmlDeviceGetTemperatureThreshold", NVML.TEMPERATURE_THRESHOLD_SLOWDOWN)),
    maxClockHertz: ifAny({
      core: scaled(device.u32Of("nvmlDeviceGetMaxClockInfo", NVML.CLOCK_SM), MEGA) || undefined,
      memory: scaled(device.u32Of("nvmlDeviceGetMaxClockInfo", NVML.CLOCK_MEM), MEGA) || undefined,
    }),
    pcie: unified
      ? undefined
      : ifAny({
          generation: device.u32("nvmlDeviceGetCurrPcieLinkGeneration") || undefined,
          maxGeneration: device.u32("nvmlDeviceGetMaxPcieLinkGeneration") || undefined,
          width: device.u32("nvmlDeviceGetCurrPcieLinkWidth") || undefined,
          maxWidth: device.u32("nvmlDeviceGetMaxPcieLinkWidth") || undefined,
        }),
    lifetimeEccErrors: eccErrors(device, NVML.AGGREGATE_ECC),
    remappedRows: rows && { ...rows, pending: flag(rows.pending), failed: flag(rows.failed) },
    retiredPages: ifAny({ corrected, uncorrected, pending: flag(pending) }),
  };
}

export function slowCounters(device: NvmlDevice, unified: boolean): DeviceCounters {
  return {
    eccErrors: eccErrors(device, NVML.VOLATILE_ECC),
    pcieReplays: unified ? undefined : device.u32("nvmlDeviceGetPcieReplayCounter"),
  };
}
