// The plan for the readings that only dcgm-exporter's names show.
import { FIELD, NVML } from "../../../../../native-bindings/nvml/constants.ts";
import type { NvmlDevice } from "../../../../../native-bindings/nvml/device.ts";
import type { Field, FieldValues } from "../../../../../native-bindings/nvml/fields.ts";
import { result } from "../../../../../native-bindings/nvml/library.ts";
import { Block, STRUCTS } from "../../../../../native-bindings/nvml/structs.ts";
import type { ExtraReading } from "../../../../model/extras.ts";
import { EVERY, type PlannedRead } from "./schedule.ts";
import { celsius, divided } from "./units.ts";

type ExtraValue = number | string | undefined;

/** One call or field, and the readings that it gives, in their order. */
interface ExtraSource {
  gives: readonly ExtraReading[];
  seconds: number;
  field?: Field;
  read(device: NvmlDevice, fields: FieldValues): ExtraValue[];
}

/** For settings that an operator can change while the driver is loaded. */
const SETTING_SECONDS = 30;

/** By `nvmlBrandType_t`, spelled as DCGM spells them. */
// biome-ignore format: a table
const BRANDS = [
  "Unknown", "Quadro", "Tesla", "NVS", "Grid", "GeForce", "Titan", "NVIDIA Virtual Applications", "NVIDIA Virtual PC",
  "NVIDIA Virtual Compute Server", "NVIDIA RTX Virtual Workstation", "NVIDIA vGaming", "Quadro RTX", "NVIDIA RTX",
  "NVIDIA", "GeForce RTX", "Titan RTX",
];

function single(name: ExtraReading, seconds: number, read: (device: NvmlDevice) => ExtraValue): ExtraSource {
  return { gives: [name], seconds, read: (device) => [read(device)] };
}

function fromField(name: ExtraReading, seconds: number, id: number, divisor: number): ExtraSource {
  const field = { id };
  return { gives: [name], seconds, field, read: (_device, fields) => [divided(fields.get(field), divisor)] };
}

function threshold(name: ExtraReading, kind: number): ExtraSource {
  return single(name, EVERY.rarely, (device) => celsius(device.u32Of("nvmlDeviceGetTemperatureThreshold", kind)));
}

function inforom(name: ExtraReading, object: number): ExtraSource {
  return single(name, EVERY.rarely, (device) => {
    const text = result.bytes.fill(0);
    const answered = device.call("nvmlDeviceGetInforomVersion", object, object, text, NVML.DEVICE_UUID_V2_BUFFER_SIZE);
    return answered ? result.text() : undefined;
  });
}

function bar1(device: NvmlDevice): ExtraValue[] {
  const { bar1Total, bar1Used, bar1Free } = STRUCTS.nvmlBAR1Memory_t;
  if (!device.call("nvmlDeviceGetBAR1MemoryInfo", 0, result.clear())) return [];
  return [result.u64(bar1Total), result.u64(bar1Used), result.u64(bar1Free)];
}

function brand(device: NvmlDevice): ExtraValue {
  const code = device.u32("nvmlDeviceGetBrand");
  return code === undefined ? undefined : (BRANDS[code] ?? BRANDS[0]);
}

/** DCGM puts the major version above the lower 16 bits. */
function computeCapability(device: NvmlDevice): ExtraValue {
  const [major, minor] = device.twoU32("nvmlDeviceGetCudaComputeCapability");
  return major === undefined || minor === undefined ? undefined : major * 2 ** 16 + minor;
}

function confidentialMode({ library }: NvmlDevice): ExtraValue {
  const code = library.call("nvmlSystemGetConfComputeState", result.clear());
  return code === NVML.SUCCESS ? result.u32(STRUCTS.nvmlConfComputeSystemState_t.ccFeature) : undefined;
}

/** 1 when a feature is licensed. As in dcgm-exporter, a GPU that needs no licence gives 0. */
function vgpuLicensed(device: NvmlDevice): ExtraValue {
  const { nvmlGridLicensableFeatures_t: list, nvmlGridLicensableFeature_t: feature } = STRUCTS;
  const features = new Block(list.size);
  if (!device.call("nvmlDeviceGetGridLicensableFeatures_v4", 0, features.clear())) return undefined;
  const isSupported = features.u32(list.isGridLicenseSupported);
  if (!isSupported) return isSupported;
  const end = list.gridLicensableFeatures + (features.u32(list.licensableFeaturesCount) ?? 0) * feature.size;
  for (let at = list.gridLicensableFeatures; at < Math.min(end, list.size); at += feature.size) {
    if (features.u32(at + feature.featureState)) return 1;
  }
  return 0;
}

const SOURCES: readonly ExtraSource[] = [
  { gives: ["bar1TotalBytes", "bar1UsedBytes", "bar1FreeBytes"], seconds: EVERY.seldom, read: bar1 },
  fromField("instantPowerWatts", EVERY.round, FIELD.POWER_INSTANT, 1000),
  fromField("boardLimitSeconds", EVERY.regularly, FIELD.PERF_POLICY_BOARD_LIMIT, 1e9),
  fromField("lowUtilizationSeconds", EVERY.regularly, FIELD.PERF_POLICY_LOW_UTILIZATION, 1e9),
  fromField("reliabilitySeconds", EVERY.regularly, FIELD.PERF_POLICY_RELIABILITY, 1e9),
  {
    gives: ["minPowerLimitWatts", "maxPowerLimitWatts"],
    seconds: EVERY.rarely,
    read: (device) =>
      device.twoU32("nvmlDeviceGetPowerManagementLimitConstraints").map((limit) => divided(limit, 1000)),
  },
  single("defaultPowerLimitWatts", EVERY.rarely, (device) =>
    divided(device.u32("nvmlDeviceGetPowerManagementDefaultLimit"), 1000),
  ),
  threshold("shutdownCelsius", NVML.TEMPERATURE_THRESHOLD_SHUTDOWN),
  threshold("maxCoreCelsius", NVML.TEMPERATURE_THRESHOLD_GPU_MAX),
  threshold("maxMemoryCelsius", NVML.TEMPERATURE_THRESHOLD_MEM_MAX),
  {
    gives: ["eccMode", "pendingEccMode"],
    seconds: SETTING_SECONDS,
    read: (device) => device.twoU32("nvmlDeviceGetEccMode"),
  },
  single("computeMode", SETTING_SECONDS, (device) => device.u32("nvmlDeviceGetComputeMode")),
  single("persistenceMode", SETTING_SECONDS, (device) => device.u32("nvmlDeviceGetPersistenceMode")),
  single("migMode", SETTING_SECONDS, (device) => device.firstU32("nvmlDeviceGetMigMode")),
  single("autoBoost", SETTING_SECONDS, (device) => device.firstU32("nvmlDeviceGetAutoBoostedClocksEnabled")),
  single("vgpuLicensed", SETTING_SECONDS, vgpuLicensed),
  single("deviceCount", SETTING_SECONDS, ({ library }) => library.deviceCount().count || undefined),
  single("confidentialMode", EVERY.rarely, confidentialMode),
  single("virtualizationMode", EVERY.rarely, (device) => device.u32("nvmlDeviceGetVirtualizationMode")),
  single("libraryVersion", EVERY.rarely, ({ library }) => library.version("nvmlSystemGetNVMLVersion")),
  single("brand", EVERY.rarely, brand),
  single("computeCapability", EVERY.rarely, computeCapability),
  inforom("oemInforomVersion", NVML.INFOROM_OEM),
  inforom("eccInforomVersion", NVML.INFOROM_ECC),
  inforom("powerInforomVersion", NVML.INFOROM_POWER),
  single("inforomImageVersion", EVERY.rarely, (device) => device.text("nvmlDeviceGetInforomImageVersion")),
];

/** The reads that give these readings, and no others. */
export function extraReads(wanted: readonly ExtraReading[]): PlannedRead[] {
  const needed = SOURCES.filter(({ gives }) => gives.some((name) => wanted.includes(name)));
  return needed.map(({ gives, seconds, field, read }) => ({
    seconds,
    fields: () => (field ? [field] : []),
    read(device, values, fields) {
      const answers = read(device, fields);
      for (const [place, name] of gives.entries()) {
        const answer = answers[place];
        if (answer === values.extras?.[name]) continue;
        // Only a new object counts as a change that has to be sent.
        values.extras = { ...values.extras };
        if (answer === undefined) delete values.extras[name];
        else values.extras[name] = answer;
      }
    },
  }));
}
