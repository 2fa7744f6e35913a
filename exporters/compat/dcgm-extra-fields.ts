// The DCGM fields that are served only when a counters file names them, since most of them cost driver calls.
import type { Device } from "../../agent/model/device.ts";
import type { ExtraReading } from "../../agent/model/extras.ts";
import type { DcgmField } from "./dcgm-fields.ts";
import type { Unit } from "./units.ts";

export interface DcgmExtraField extends DcgmField {
  extra: ExtraReading;
}

// biome-ignore format: a table
const NUMBERS: [name: string, type: DcgmField["type"], unit: Unit, extra: ExtraReading][] = [
  ["DEV_COUNT", "gauge", "", "deviceCount"],
  ["DEV_BAR1_TOTAL", "gauge", "MiB", "bar1TotalBytes"],
  ["DEV_BAR1_USED", "gauge", "MiB", "bar1UsedBytes"],
  ["DEV_BAR1_FREE", "gauge", "MiB", "bar1FreeBytes"],
  ["DEV_POWER_USAGE_INSTANT", "gauge", "W", "instantPowerWatts"],
  ["DEV_POWER_MGMT_LIMIT_MIN", "gauge", "W", "minPowerLimitWatts"],
  ["DEV_POWER_MGMT_LIMIT_MAX", "gauge", "W", "maxPowerLimitWatts"],
  ["DEV_POWER_MGMT_LIMIT_DEF", "gauge", "W", "defaultPowerLimitWatts"],
  ["DEV_BOARD_LIMIT_VIOLATION", "counter", "ns", "boardLimitSeconds"],
  ["DEV_LOW_UTIL_VIOLATION", "counter", "ns", "lowUtilizationSeconds"],
  ["DEV_RELIABILITY_VIOLATION", "counter", "ns", "reliabilitySeconds"],
  ["DEV_SHUTDOWN_TEMP", "gauge", "°C", "shutdownCelsius"],
  ["DEV_GPU_MAX_OP_TEMP", "gauge", "°C", "maxCoreCelsius"],
  ["DEV_MEM_MAX_OP_TEMP", "gauge", "°C", "maxMemoryCelsius"],
  ["DEV_COMPUTE_MODE", "gauge", "", "computeMode"],
  ["DEV_PERSISTENCE_MODE", "gauge", "", "persistenceMode"],
  ["DEV_CC_MODE", "gauge", "", "confidentialMode"],
  ["DEV_VIRTUAL_MODE", "gauge", "", "virtualizationMode"],
  ["DEV_ECC_CURRENT", "gauge", "", "eccMode"],
  ["DEV_ECC_PENDING", "gauge", "", "pendingEccMode"],
  ["DEV_MIG_MODE", "gauge", "", "migMode"],
  ["DEV_AUTOBOOST", "gauge", "", "autoBoost"],
  ["DEV_VGPU_LICENSE_STATUS", "gauge", "", "vgpuLicensed"],
  ["DEV_CUDA_COMPUTE_CAPABILITY", "gauge", "", "computeCapability"],
];

export const DCGM_EXTRA_FIELDS: readonly DcgmExtraField[] = NUMBERS.map(([name, type, unit, extra]) => ({
  name: `DCGM_FI_${name}`,
  type,
  unit,
  ours: undefined,
  extra,
  read({ extras }: Device) {
    const value = extras?.[extra];
    return typeof value === "number" ? value : undefined;
  },
}));

/** Those that are text, and so can only be labels. */
export const DCGM_EXTRA_LABELS: ReadonlyMap<string, ExtraReading> = new Map([
  ["DCGM_FI_NVML_VERSION", "libraryVersion"],
  ["DCGM_FI_DEV_BRAND", "brand"],
  ["DCGM_FI_DEV_OEM_INFOROM_VER", "oemInforomVersion"],
  ["DCGM_FI_DEV_ECC_INFOROM_VER", "eccInforomVersion"],
  ["DCGM_FI_DEV_POWER_INFOROM_VER", "powerInforomVersion"],
  ["DCGM_FI_DEV_INFOROM_IMAGE_VER", "inforomImageVersion"],
]);

/** The reading that has to be taken for the sake of this field, if there is one. */
export function extraFor(name: string): ExtraReading | undefined {
  return DCGM_EXTRA_LABELS.get(name) ?? DCGM_EXTRA_FIELDS.find((field) => field.name === name)?.extra;
}
