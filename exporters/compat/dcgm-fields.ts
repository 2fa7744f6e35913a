import type { Device, Partition, ThrottleReason, Throughput } from "../../agent/model/device.ts";
import type { ForeignName, ForeignValue, Unit } from "./units.ts";

/** The long-established name and that of dcgm-exporter 4.9, without `DCGM_FI_`; the first one's unit; our series. */
type DcgmFieldRow<T> = [
  name: string,
  renamed: string | undefined,
  unit: Unit,
  ours: string | undefined,
  read: (from: T) => ForeignValue,
];

// biome-ignore format: a table
const THROTTLE_BITS: [ThrottleReason, number][] = [
  ["application_clocks", 0x2], ["power_cap", 0x4], ["hw_slowdown", 0x8], ["sync_boost", 0x10],
  ["sw_thermal", 0x20], ["hw_thermal", 0x40], ["power_brake", 0x80], ["display_clocks", 0x100],
];

function throttleMask({ throttled }: Device): ForeignValue {
  return throttled && THROTTLE_BITS.reduce((mask, [reason, bit]) => (throttled[reason] ? mask | bit : mask), 0);
}

function bothWays({ txBytesPerSecond: tx, rxBytesPerSecond: rx }: Throughput = {}): ForeignValue {
  return tx === undefined || rx === undefined ? undefined : tx + rx;
}

type Memory = Pick<Device, "memoryTotalBytes" | "memoryUsedBytes" | "memoryReservedBytes">;

function freeBytes({ memoryTotalBytes: total, memoryUsedBytes: used, memoryReservedBytes = 0 }: Memory): ForeignValue {
  return total === undefined || used === undefined ? undefined : Math.max(0, total - memoryReservedBytes - used);
}

function usedRatio({ memoryTotalBytes: total, memoryUsedBytes: used, memoryReservedBytes = 0 }: Memory): ForeignValue {
  return total === undefined || used === undefined ? undefined : used / (total - memoryReservedBytes);
}

/** 0 means that XIDs are watched and none has come. */
function lastXid({ xidLastSeen = {}, counters }: Device): ForeignValue {
  const [latest] = Object.entries(xidLastSeen).sort(([, one], [, other]) => other - one);
  if (latest) return Number(latest[0]);
  return counters.xidErrors && Object.values(counters.xidErrors).every((count) => count === 0) ? 0 : undefined;
}

// biome-ignore format: a table
const CARD_GAUGES: DcgmFieldRow<Device>[] = [
  ["DEV_SM_CLOCK", "DEV_SM_CLOCK_HERTZ", "MHz", 'clock_hertz{clock="core"}', (d) => d.clockHertz?.core],
  ["DEV_MEM_CLOCK", "DEV_MEMORY_CLOCK_HERTZ", "MHz", 'clock_hertz{clock="memory"}', (d) => d.clockHertz?.memory],
  ["DEV_VIDEO_CLOCK", "DEV_VIDEO_CLOCK_HERTZ", "MHz", 'clock_hertz{clock="video"}', (d) => d.clockHertz?.video],
  ["DEV_MAX_SM_CLOCK", "DEV_SM_MAX_CLOCK_HERTZ", "MHz", 'clock_max_hertz{clock="core"}', (d) => d.maxClockHertz?.core],
  ["DEV_MAX_MEM_CLOCK", "DEV_MEMORY_MAX_CLOCK_HERTZ", "MHz", 'clock_max_hertz{clock="memory"}', (d) => d.maxClockHertz?.memory],
  ["DEV_CLOCK_THROTTLE_REASONS", undefined, "", "throttled", throttleMask],
  ["DEV_CLOCKS_EVENT_REASONS", "DEV_CLOCKS_EVENT_REASONS", "", "throttled", throttleMask],
  ["DEV_PSTATE", "DEV_GPU_PSTATE", "", "performance_state", (d) => d.performanceState],
  ["DEV_GPU_TEMP", "DEV_GPU_TEMP_CELSIUS", "°C", 'temperature_celsius{sensor="core"}', (d) => d.temperatureCelsius?.core],
  ["DEV_MEMORY_TEMP", "DEV_MEMORY_TEMP_CELSIUS", "°C", 'temperature_celsius{sensor="memory"}', (d) => d.temperatureCelsius?.memory],
  ["DEV_SLOWDOWN_TEMP", "DEV_GPU_TEMP_SLOWDOWN_CELSIUS", "°C", "slowdown_temperature_celsius", (d) => d.slowdownCelsius],
  ["DEV_FAN_SPEED", "DEV_FAN_SPEED_RATIO", "whole %", "fan_speed_ratio", (d) => d.fanRatio],
  ["DEV_POWER_USAGE", "DEV_BOARD_POWER_WATTS", "W", "power_watts", (d) => d.powerWatts],
  ["DEV_ENFORCED_POWER_LIMIT", "DEV_BOARD_POWER_LIMIT_ENFORCED_WATTS", "W", "power_limit_watts", (d) => d.powerLimitWatts],
  ["DEV_POWER_MGMT_LIMIT", "DEV_BOARD_POWER_LIMIT_REQUESTED_WATTS", "W", "power_limit_watts", (d) => d.powerLimitWatts],
  ["DEV_GPU_UTIL", "DEV_GPU_UTIL_RATIO", "whole %", "utilization_ratio", (d) => d.utilization],
  ["DEV_MEM_COPY_UTIL", "DEV_MEMORY_UTIL_RATIO", "whole %", "memory_busy_ratio", (d) => d.memoryUtilization],
  ["DEV_ENC_UTIL", "DEV_ENC_UTIL_RATIO", "whole %", 'lane_active_ratio{lane="nvenc"}', (d) => d.lanes?.nvenc],
  ["DEV_DEC_UTIL", "DEV_DEC_UTIL_RATIO", "whole %", 'lane_active_ratio{lane="nvdec"}', (d) => d.lanes?.nvdec],
  ["DEV_FB_RESERVED", "DEV_FB_RESERVED_BYTES", "MiB", "memory_reserved_bytes", (d) => d.memoryReservedBytes],
  ["DEV_XID_ERRORS", "DEV_XID_ERROR", "", "xid_errors_total", lastXid],
  ["DEV_ROW_REMAP_FAILURE", "DEV_ROW_REMAP_FAILED", "", "row_remap_failed", (d) => d.remappedRows?.failed],
  ["DEV_ROW_REMAP_PENDING", "DEV_ROW_REMAP_PENDING", "", "row_remap_pending", (d) => d.remappedRows?.pending],
  ["DEV_RETIRED_PENDING", "DEV_PAGE_RETIRED_PENDING", "", "page_retirement_pending", (d) => d.retiredPages?.pending],
  ["DEV_PCIE_LINK_GEN", "DEV_PCIE_LINK_GEN", "", "pcie_link_generation", (d) => d.pcie?.generation],
  ["DEV_PCIE_MAX_LINK_GEN", "DEV_PCIE_MAX_LINK_GEN", "", "pcie_link_max_generation", (d) => d.pcie?.maxGeneration],
  ["DEV_PCIE_LINK_WIDTH", "DEV_PCIE_LINK_WIDTH", "", "pcie_link_width", (d) => d.pcie?.width],
  ["DEV_PCIE_MAX_LINK_WIDTH", "DEV_PCIE_MAX_LINK_WIDTH", "", "pcie_link_max_width", (d) => d.pcie?.maxWidth],
  ["DEV_PCIE_TX_THROUGHPUT", undefined, "KiB/s", "pcie_transmit_bytes_per_second", (d) => d.pcie?.txBytesPerSecond],
  ["DEV_PCIE_RX_THROUGHPUT", undefined, "KiB/s", "pcie_receive_bytes_per_second", (d) => d.pcie?.rxBytesPerSecond],
  ["PROF_PCIE_TX_BYTES", "PROF_PCIE_TX_BYTES", "bytes/s", "pcie_transmit_bytes_per_second", (d) => d.pcie?.txBytesPerSecond],
  ["PROF_PCIE_RX_BYTES", "PROF_PCIE_RX_BYTES", "bytes/s", "pcie_receive_bytes_per_second", (d) => d.pcie?.rxBytesPerSecond],
  ["PROF_NVLINK_TX_BYTES", "PROF_NVLINK_TX_BYTES", "bytes/s", "nvlink_transmit_bytes_per_second", (d) => d.nvlink?.txBytesPerSecond],
  ["PROF_NVLINK_RX_BYTES", "PROF_NVLINK_RX_BYTES", "bytes/s", "nvlink_receive_bytes_per_second", (d) => d.nvlink?.rxBytesPerSecond],
  // A rate, whatever its name says and although older counters files type it as a counter.
  ["DEV_NVLINK_BANDWIDTH_TOTAL", "DEV_NVLINK_THROUGHPUT_BYTES_PER_SECOND", "1000 KiB/s", "nvlink_transmit_bytes_per_second + accel_nvlink_receive_bytes_per_second", (d) => bothWays(d.nvlink)],
];

// biome-ignore format: a table
const CARD_COUNTERS: DcgmFieldRow<Device>[] = [
  ["DEV_TOTAL_ENERGY_CONSUMPTION", "DEV_GPU_ENERGY_JOULES_TOTAL", "mJ", "energy_joules_total", (d) => d.counters.energyJoules],
  ["DEV_POWER_VIOLATION", "DEV_GPU_POWER_THROTTLE_SECONDS_TOTAL", "ns", 'throttled_seconds_total{reason="power_cap"}', (d) => d.counters.throttledSeconds?.power_cap],
  ["DEV_THERMAL_VIOLATION", "DEV_GPU_THERMAL_THROTTLE_SECONDS_TOTAL", "ns", 'throttled_seconds_total{reason="sw_thermal"}', (d) => d.counters.throttledSeconds?.sw_thermal],
  ["DEV_SYNC_BOOST_VIOLATION", undefined, "ns", 'throttled_seconds_total{reason="sync_boost"}', (d) => d.counters.throttledSeconds?.sync_boost],
  ["DEV_PCIE_REPLAY_COUNTER", "DEV_PCIE_REPLAY_TOTAL", "", "pcie_replays_total", (d) => d.counters.pcieReplays],
  ["DEV_ECC_SBE_VOL_TOTAL", "DEV_ECC_SBE_VOL_TOTAL", "", 'ecc_errors_total{kind="corrected"}', (d) => d.counters.eccErrors?.corrected],
  ["DEV_ECC_DBE_VOL_TOTAL", "DEV_ECC_DBE_VOL_TOTAL", "", 'ecc_errors_total{kind="uncorrected"}', (d) => d.counters.eccErrors?.uncorrected],
  ["DEV_ECC_SBE_AGG_TOTAL", "DEV_ECC_SBE_AGG_TOTAL", "", 'ecc_lifetime_errors{kind="corrected"}', (d) => d.lifetimeEccErrors?.corrected],
  ["DEV_ECC_DBE_AGG_TOTAL", "DEV_ECC_DBE_AGG_TOTAL", "", 'ecc_lifetime_errors{kind="uncorrected"}', (d) => d.lifetimeEccErrors?.uncorrected],
  ["DEV_CORRECTABLE_REMAPPED_ROWS", "DEV_ROW_REMAP_CORRECTABLE_TOTAL", "", 'remapped_rows{kind="corrected"}', (d) => d.remappedRows?.corrected],
  ["DEV_UNCORRECTABLE_REMAPPED_ROWS", "DEV_ROW_REMAP_UNCORRECTABLE_TOTAL", "", 'remapped_rows{kind="uncorrected"}', (d) => d.remappedRows?.uncorrected],
  ["DEV_RETIRED_SBE", "DEV_PAGE_RETIRED_SBE_TOTAL", "", 'retired_pages{kind="corrected"}', (d) => d.retiredPages?.corrected],
  ["DEV_RETIRED_DBE", "DEV_PAGE_RETIRED_DBE_TOTAL", "", 'retired_pages{kind="uncorrected"}', (d) => d.retiredPages?.uncorrected],
  ["DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL", "DEV_NVLINK_CRC_FLIT_ERROR_TOTAL", "", 'nvlink_errors_total{kind="crc_flit"}', (d) => d.counters.nvlinkErrors?.crc_flit],
  ["DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL", "DEV_NVLINK_CRC_DATA_ERROR_TOTAL", "", 'nvlink_errors_total{kind="crc_data"}', (d) => d.counters.nvlinkErrors?.crc_data],
  ["DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL", "DEV_NVLINK_REPLAY_ERROR_TOTAL", "", 'nvlink_errors_total{kind="replay"}', (d) => d.counters.nvlinkErrors?.replay],
  ["DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL", "DEV_NVLINK_RECOVERY_ERROR_TOTAL", "", 'nvlink_errors_total{kind="recovery"}', (d) => d.counters.nvlinkErrors?.recovery],
  ["DEV_NVLINK_ECC_DATA_ERROR_COUNT_TOTAL", "DEV_NVLINK_ECC_ERROR_TOTAL", "", 'nvlink_errors_total{kind="ecc"}', (d) => d.counters.nvlinkErrors?.ecc],
];

// biome-ignore format: a table
const INSTANCE_GAUGES: DcgmFieldRow<Device | Partition>[] = [
  ["DEV_FB_USED", "DEV_FB_USED_BYTES", "MiB", "memory_used_bytes", (d) => d.memoryUsedBytes],
  ["DEV_FB_TOTAL", "DEV_FB_CAPACITY_BYTES", "MiB", "memory_total_bytes", (d) => d.memoryTotalBytes],
  ["DEV_FB_FREE", "DEV_FB_FREE_BYTES", "MiB", "memory_total_bytes - accel_memory_reserved_bytes - accel_memory_used_bytes", freeBytes],
  ["DEV_FB_USED_PERCENT", "DEV_FB_USED_RATIO", "ratio", "memory_used_bytes / (accel_memory_total_bytes - accel_memory_reserved_bytes)", usedRatio],
  ["PROF_GR_ENGINE_ACTIVE", "PROF_GR_ENGINE_UTIL_RATIO", "ratio", "graphics_engine_active_ratio", (d) => d.graphicsEngineActive],
  ["PROF_SM_ACTIVE", "PROF_SM_UTIL_RATIO", "ratio", 'lane_active_ratio{lane="sm"}', (d) => d.lanes?.sm],
  ["PROF_SM_OCCUPANCY", "PROF_SM_OCCUPANCY_RATIO", "ratio", "sm_occupancy_ratio", (d) => d.smOccupancy],
  ["PROF_PIPE_TENSOR_ACTIVE", "PROF_TENSOR_UTIL_RATIO", "ratio", 'lane_active_ratio{lane="tensor"}', (d) => d.lanes?.tensor],
  ["PROF_DRAM_ACTIVE", "PROF_DRAM_UTIL_RATIO", "ratio", 'lane_active_ratio{lane="dram"}', (d) => d.lanes?.dram],
  ["PROF_PIPE_FP64_ACTIVE", "PROF_FP64_UTIL_RATIO", "ratio", 'lane_active_ratio{lane="fp64"}', (d) => d.lanes?.fp64],
  ["PROF_PIPE_FP32_ACTIVE", "PROF_FP32_UTIL_RATIO", "ratio", 'lane_active_ratio{lane="fp32"}', (d) => d.lanes?.fp32],
  ["PROF_PIPE_FP16_ACTIVE", "PROF_FP16_UTIL_RATIO", "ratio", 'lane_active_ratio{lane="fp16"}', (d) => d.lanes?.fp16],
  ["PROF_PIPE_INT_ACTIVE", "PROF_INT_UTIL_RATIO", "ratio", 'lane_active_ratio{lane="int"}', (d) => d.lanes?.int],
];

export interface DcgmField extends ForeignName {
  /** The same field in dcgm-exporter 4.9, which uses base units. */
  renamed?: ForeignName;
  type: "gauge" | "counter";
  read(device: Device): ForeignValue;
  /** Present when each MIG instance has a value of its own. */
  readInstance?(partition: Partition): ForeignValue;
}

// biome-ignore format: a table
const BASE_UNITS: Partial<Record<Unit, Unit>> = { MHz: "Hz", MiB: "bytes", mJ: "J", ns: "s", "whole %": "ratio", "1000 KiB/s": "bytes/s" };

function fieldOf([name, renamed, unit, ours, read]: DcgmFieldRow<Device>, type: DcgmField["type"]): DcgmField {
  const field: DcgmField = { name: `DCGM_FI_${name}`, unit, ours, type, read };
  if (renamed) field.renamed = { name: `DCGM_FI_${renamed}`, unit: BASE_UNITS[unit] ?? unit, ours };
  return field;
}

export const DCGM_FIELDS: readonly DcgmField[] = [
  ...INSTANCE_GAUGES.map((row) => ({ ...fieldOf(row, "gauge"), readInstance: row[4] })),
  ...CARD_GAUGES.map((row) => fieldOf(row, "gauge")),
  ...CARD_COUNTERS.map((row) => fieldOf(row, "counter")),
];

/** DCGM writes CUDA 12.4 as 12040. */
function cudaNumber({ cudaVersion = "" }: Device): string | undefined {
  const [, major, minor] = /^(\d+)\.(\d+)/.exec(cudaVersion) ?? [];
  return major && String(Number(major) * 1000 + Number(minor) * 10);
}

/** Fields that a counters file can turn into labels, each under its older and its newer name. */
export const DCGM_LABEL_FIELDS: readonly [names: string[], read: (device: Device) => string | undefined][] = [
  [["DCGM_FI_DRIVER_VERSION", "DCGM_FI_SYSTEM_DRIVER_VERSION"], (device) => device.driverVersion],
  [["DCGM_FI_CUDA_DRIVER_VERSION"], cudaNumber],
  [["DCGM_FI_DEV_NAME", "DCGM_FI_DEV_GPU_NAME"], (device) => device.model],
  [["DCGM_FI_DEV_SERIAL", "DCGM_FI_DEV_BOARD_SERIAL"], (device) => device.serial],
  [["DCGM_FI_DEV_UUID", "DCGM_FI_DEV_GPU_UUID"], (device) => device.uuid],
  [["DCGM_FI_DEV_PCI_BUSID", "DCGM_FI_DEV_PCI_BUS_ID"], (device) => device.pciBusId],
  [["DCGM_FI_DEV_MINOR_NUMBER", "DCGM_FI_DEV_GPU_MINOR_NUMBER"], (device) => device.minor?.toString()],
  [["DCGM_FI_DEV_NVML_INDEX"], (device) => String(device.index)],
  [["DCGM_FI_DEV_VBIOS_VERSION"], (device) => device.firmwareVersion],
];
