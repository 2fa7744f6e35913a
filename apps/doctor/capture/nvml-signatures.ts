// NVML's outputs under their names in nvml.h. Every field is kept, also those that the agent does not read.
import { VALUE_TYPE } from "../../../native-bindings/nvml/constants.ts";
import { PROCESS_LISTS } from "../../../native-bindings/nvml/processes.ts";
import { STRUCTS } from "../../../native-bindings/nvml/structs.ts";
import { SYMBOLS, type SymbolName } from "../../../native-bindings/nvml/symbols.ts";
import { bytesOf, type Parameter, run, type Scalar, type Shape, type Signatures } from "./shapes.ts";

type Fields = Extract<Shape, { fields: unknown }>["fields"];

const [U32, U64] = [{ wrote: "u32" }, { wrote: "u64" }] as const;
const TEXT = [{ wrote: { text: 96 } }, "ignored"] as const;

function struct(fields: Fields): Parameter[] {
  return ["given", { wrote: { fields } }];
}

/** As many items as the argument at `place` says, or points to. */
function list(fields: Fields, stride: number, place: number): Parameter {
  const count = (argument: unknown): number =>
    typeof argument === "number" ? argument : bytesOf(argument).readUInt32LE();
  return { wrote: (_, args) => ({ item: { fields }, stride, count: count(args[place]) }) };
}

const FIELD_SCALARS: Record<number, Scalar> = {
  [VALUE_TYPE.DOUBLE]: "f64",
  [VALUE_TYPE.UNSIGNED_INT]: "u32",
  [VALUE_TYPE.SIGNED_INT]: "i32",
  [VALUE_TYPE.SIGNED_LONG_LONG]: "i64",
  [VALUE_TYPE.UNSIGNED_SHORT]: "u16",
};

/** The value of an item that failed is whatever the buffer held before. */
function unlessFailed(codeAt: number, shape: (item: Buffer) => Shape): Shape {
  return (item) => (item.readUInt32LE(codeAt) === 0 ? shape(item) : { fields: {} });
}

const FIELD_VALUE: Fields = {
  ...run("u32", 0, "fieldId", "scopeId"),
  ...run("u32", 24, "valueType", "nvmlReturn"),
  value: [32, unlessFailed(28, (item) => FIELD_SCALARS[item.readUInt32LE(24)] ?? "u64")],
};

const GPM_METRICS: Shape = (request) => ({
  item: { fields: { ...run("u32", 0, "metricId", "nvmlReturn"), value: [8, unlessFailed(4, () => "f64")] } },
  stride: STRUCTS.nvmlGpmMetric_t.size,
  count: request.readUInt32LE(STRUCTS.nvmlGpmMetricsGet_t.numMetrics),
});

const PROCESS: Fields = { pid: [0, "u32"], usedGpuMemory: [8, "u64"] };
const processLists = PROCESS_LISTS.flat().map(({ name, size }): [SymbolName, Parameter[]] => {
  const instances = size > STRUCTS.nvmlProcessInfo_v1_t.size && run("u32", 16, "gpuInstanceId", "computeInstanceId");
  return [name, ["given", U32, list({ ...PROCESS, ...instances }, size, 1)]];
});

const PROCESS_SAMPLE: Fields = {
  pid: [0, "u32"],
  timeStamp: [8, "u64"],
  ...run("u32", 16, "smUtil", "memUtil", "encUtil", "decUtil"),
};

const PROCESS_USE: Fields = {
  timeStamp: [0, "u64"],
  ...run("u32", 8, "pid", "smUtil", "memUtil", "encUtil", "decUtil", "jpgUtil", "ofaUtil"),
};

/** The functions that write anything but 32-bit numbers. */
const SPECIAL: Partial<Record<SymbolName, readonly Parameter[]>> = {
  ...Object.fromEntries(processLists),
  nvmlSystemGetDriverVersion: TEXT,
  nvmlSystemGetNVMLVersion: TEXT,
  nvmlDeviceGetHandleByIndex_v2: ["given", U64],
  nvmlDeviceGetUUID: ["given", ...TEXT],
  nvmlDeviceGetName: ["given", ...TEXT],
  nvmlDeviceGetSerial: ["given", ...TEXT],
  nvmlDeviceGetVbiosVersion: ["given", ...TEXT],
  nvmlDeviceGetPciInfo_v3: struct({
    busIdLegacy: [0, { text: 16 }],
    ...run("u32", 16, "domain", "bus", "device", "pciDeviceId", "pciSubSystemId"),
    busId: [36, { text: 32 }],
  }),
  nvmlDeviceGetUtilizationRates: struct(run("u32", 0, "gpu", "memory")),
  nvmlDeviceGetMemoryInfo_v2: struct(run("u64", 8, "total", "reserved", "free", "used")),
  nvmlDeviceGetMemoryInfo: struct(run("u64", 0, "total", "free", "used")),
  nvmlDeviceGetTotalEnergyConsumption: ["given", U64],
  nvmlDeviceGetTemperatureV: [
    "given",
    { given: { fields: { sensorType: [4, "u32"] } }, wrote: { fields: { temperature: [8, "i32"] } } },
  ],
  nvmlDeviceGetCurrentClocksEventReasons: ["given", U64],
  nvmlDeviceGetCurrentClocksThrottleReasons: ["given", U64],
  nvmlDeviceGetFieldValues: ["given", "ignored", list(FIELD_VALUE, STRUCTS.nvmlFieldValue_t.size, 1)],
  nvmlDeviceGetNvLinkErrorCounter: ["given", "given", "given", U64],
  nvmlDeviceGetTotalEccErrors: ["given", "given", "given", U64],
  nvmlDeviceGetProcessUtilization: [
    "given",
    list(PROCESS_SAMPLE, STRUCTS.nvmlProcessUtilizationSample_t.size, 2),
    U32,
    "ignored",
  ],
  nvmlDeviceGetMigDeviceHandleByIndex: ["given", "given", U64],
  nvmlDeviceGetAttributes_v2: struct({
    ...run("u32", 0, "multiprocessorCount", "sharedCopyEngineCount", "sharedDecoderCount", "sharedEncoderCount"),
    ...run("u32", 16, "sharedJpegCount", "sharedOfaCount", "gpuInstanceSliceCount", "computeInstanceSliceCount"),
    memorySizeMB: [32, "u64"],
  }),
  nvmlDeviceGetProcessesUtilizationInfo: struct({
    processSamplesCount: [4, "u32"],
    procUtilArray: [
      16,
      (request) => ({
        pointsTo: {
          item: { fields: PROCESS_USE },
          stride: STRUCTS.nvmlProcessUtilizationInfo_v1_t.size,
          count: request.readUInt32LE(4),
        },
      }),
    ],
  }),
  // The UUID of the fabric's cluster is left out, since it names the owner's machine.
  nvmlDeviceGetGpuFabricInfo: struct({ ...run("u32", 16, "status", "cliqueId"), state: [24, "u8"] }),
  nvmlDeviceGetGpuFabricInfoV: [
    "given",
    {
      given: { fields: { version: [0, "u32"] } },
      wrote: {
        fields: {
          ...run("u32", 20, "status", "cliqueId"),
          state: [28, "u8"],
          healthMask: [32, "u32"],
          healthSummary: [36, "u8"],
        },
      },
    },
  ],
  nvmlDeviceGetSupportedEventTypes: ["given", U64],
  nvmlEventSetCreate: [U64],
  nvmlEventSetWait_v2: [...struct(run("u64", 0, "device", "eventType", "eventData")), "ignored"],
  nvmlGpmQueryDeviceSupport: struct({ isSupportedDevice: [4, "u32"] }),
  nvmlGpmSampleAlloc: [U64],
  nvmlGpmMetricsGet: [
    { given: { fields: run("u64", 8, "sample1", "sample2") }, wrote: { fields: { metrics: [24, GPM_METRICS] } } },
  ],
};

export const NVML_SIGNATURES: Signatures = {
  ...Object.fromEntries(
    Object.entries(SYMBOLS).map(([name, types]) => [name, types.map((type) => (type === "void *" ? U32 : "given"))]),
  ),
  ...SPECIAL,
};
