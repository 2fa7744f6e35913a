// DCGM's outputs under their names in dcgm_structs.h. Addresses and the names of groups are never kept.
import { VALUE_BYTES } from "../../../native-bindings/dcgm/structs.ts";
import { bytesOf, run, type Shape, type Signatures } from "./shapes.ts";

const HANDLE = { wrote: "u64" } as const;
const ENTITY = { fields: run("u32", 0, "entityGroupId", "entityId") };
const CONTENTS: Record<string, Shape> = { d: "f64", i: "i64", s: { text: 256 } };

const METRIC_GROUP: Shape = {
  fields: {
    majorId: [0, "u16"],
    minorId: [2, "u16"],
    numFieldIds: [4, "u32"],
    fieldIds: [8, (group) => ({ item: "u16", stride: 2, count: Math.min(group.readUInt32LE(4), 64) })],
  },
};

const MIG_ENTITY: Shape = {
  fields: {
    entity: [0, ENTITY],
    parent: [8, ENTITY],
    ...run("u32", 144, "nvmlGpuIndex", "nvmlInstanceId", "nvmlComputeInstanceId"),
  },
};

const FIELD_VALUE: Shape = {
  fields: {
    ...run("u32", 4, "entityGroupId", "entityId"),
    fieldId: [12, "u16"],
    fieldType: [14, "u16"],
    status: [16, "i32"],
    ts: [24, "i64"],
    value: [32, (item) => CONTENTS[String.fromCharCode(item.readUInt16LE(14))] ?? { fields: {} }],
  },
};

/** A count, and the list that follows it. */
function counted(names: [string, string], countAt: number, item: Shape, stride: number): Shape {
  const items: Shape = (struct) => ({ item, stride, count: struct.readUInt32LE(countAt) });
  return { fields: { [names[0]]: [countAt, "u32"], [names[1]]: [countAt + 4, items] } };
}

/** Of any other function, only the return code is kept. */
export const DCGM_SIGNATURES: Signatures = {
  errorString: ["given"],
  dcgmVersionInfo: [{ wrote: { fields: { rawBuildInfoString: [4, { text: 512 }] } } }],
  dcgmConnect_v2: ["ignored", "ignored", HANDLE],
  dcgmStartEmbedded_v2: [{ wrote: { fields: { dcgmHandle: [8, "u64"] } } }],
  dcgmStartEmbedded: ["ignored", HANDLE],
  dcgmGetAllSupportedDevices: [
    "ignored",
    { wrote: (_, args) => ({ item: "u32", stride: 4, count: bytesOf(args[2]).readUInt32LE() }) },
    { wrote: "u32" },
  ],
  dcgmGetGpuInstanceHierarchy: ["ignored", { wrote: counted(["count", "entityList"], 4, MIG_ENTITY, 164) }],
  dcgmProfGetSupportedMetricGroups: [
    "ignored",
    {
      given: { fields: { gpuId: [8, "u32"] } },
      wrote: counted(["numMetricGroups", "metricGroups"], 12, METRIC_GROUP, 136),
    },
  ],
  dcgmGroupCreate: ["ignored", "ignored", "ignored", HANDLE],
  dcgmGroupAddEntity: ["ignored", "given", "given", "given"],
  dcgmFieldGroupCreate: ["ignored", "ignored", "ignored", "ignored", HANDLE],
  dcgmWatchFields: ["ignored", "given", "given"],
  dcgmEntitiesGetLatestValues: [
    "ignored",
    { given: (_, args) => ({ item: ENTITY, stride: 8, count: Number(args[2]) }) },
    ...(["ignored", "ignored", "ignored", "given"] as const),
    { wrote: (_, args) => ({ item: FIELD_VALUE, stride: VALUE_BYTES, count: Number(args[2]) * Number(args[4]) }) },
  ],
};
