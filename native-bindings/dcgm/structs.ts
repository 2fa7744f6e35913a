// DCGM's structs on 64-bit Linux, read and written at their offsets: a value is 4 KB for 8 useful bytes.
import { ENTITY } from "./constants.ts";

export interface Entity {
  /** One of `ENTITY`. */
  kind: number;
  id: number;
}

/** Fields that are measured in one pass. Groups with the same `major` compete for the same counters. */
export interface MetricGroup {
  major: number;
  fields: number[];
}

export interface GpuInstance {
  entity: Entity;
  /** DCGM's id of its GPU. */
  gpu: number;
  /** NVML's GPU instance id. */
  nvmlId: number;
}

export type Blank = "blank" | "not_found" | "not_supported" | "no_permission";

export interface FieldValue {
  entity: Entity;
  field: number;
  status: number;
  /** Unix milliseconds. */
  time: number;
  value?: number | string;
  /** Why DCGM stored no value. */
  blank?: Blank;
}

function versioned(bytes: number, version: number): Buffer {
  const struct = Buffer.alloc(bytes);
  struct.writeUInt32LE(bytes | (version << 24));
  return struct;
}

function textAt(struct: Buffer, offset: number, capacity: number): string {
  return struct.toString("utf8", offset, offset + capacity).split("\0", 1)[0] ?? "";
}

function entityAt(struct: Buffer, offset: number): Entity {
  return { kind: struct.readUInt32LE(offset), id: struct.readUInt32LE(offset + 4) };
}

function list<T>(count: number, capacity: number, read: (index: number) => T): T[] {
  return Array.from({ length: Math.min(count, capacity) }, (_, index) => read(index));
}

/** `dcgmConnectV2Params_v2`. Without `persistAfterDisconnect`, the host engine drops our groups however we end. */
export function connectParams(timeoutMs: number, isUnixSocket: boolean): Buffer {
  const params = versioned(16, 2);
  params.writeUInt32LE(timeoutMs, 8);
  params.writeUInt32LE(Number(isUnixSocket), 12);
  return params;
}

/** `dcgmStartEmbeddedV2Params_v1`: automatic mode, and no log, which a read-only container could not write. */
export function embeddedParams(): Buffer {
  const params = versioned(72, 1);
  params.writeUInt32LE(1, 4);
  return params;
}

export function embeddedHandle(params: Buffer): bigint {
  return params.readBigUInt64LE(8);
}

/** `dcgmVersionInfo_v2`. */
export function versionQuery(): Buffer {
  return versioned(516, 2);
}

export function versionOf(info: Buffer): string | undefined {
  return /(?:^|;)version:([\w.-]+)/.exec(textAt(info, 4, 512))?.[1];
}

/** `dcgmProfGetMetricGroups_v3`. */
export function metricGroupsQuery(gpu: number): Buffer {
  const query = versioned(1376, 3);
  query.writeUInt32LE(gpu, 8);
  return query;
}

export function metricGroupsOf(query: Buffer): MetricGroup[] {
  return list(query.readUInt32LE(12), 10, (index) => {
    const at = 16 + 136 * index;
    const fields = list(query.readUInt32LE(at + 4), 64, (field) => query.readUInt16LE(at + 8 + 2 * field));
    return { major: query.readUInt16LE(at), fields };
  });
}

/** `dcgmMigHierarchy_v2`. */
export function hierarchyQuery(): Buffer {
  return versioned(73_480, 2);
}

export function gpuInstancesOf(query: Buffer): GpuInstance[] {
  return list(query.readUInt32LE(4), 448, (index) => {
    const at = 8 + 164 * index;
    return { entity: entityAt(query, at), gpu: entityAt(query, at + 8).id, nvmlId: query.readUInt32LE(at + 148) };
  }).filter(({ entity }) => entity.kind === ENTITY.gpuInstance);
}

/** An array of `dcgmGroupEntityPair_t`. */
export function entityPairs(entities: readonly Entity[]): Uint32Array {
  return Uint32Array.from(entities.flatMap(({ kind, id }) => [kind, id]));
}

/** The size of `dcgmFieldValue_v2`. */
export const VALUE_BYTES = 4128;

/** Marks `count` values as unanswered, so that one which DCGM leaves alone is not read again. */
export function clearValues(values: Buffer, count: number): void {
  for (let at = 0; at < count * VALUE_BYTES; at += VALUE_BYTES) {
    values.writeUInt32LE(VALUE_BYTES | (2 << 24), at);
    values.writeUInt32LE(0, at + 12);
  }
}

const TYPE = { double: 100, int64: 105, string: 115 };
const BLANKS: Blank[] = ["blank", "not_found", "not_supported", "no_permission"];
const DOUBLE_BLANK = 2 ** 47;
const INT64_BLANK = 0x7ffffffffffffff0n;
const INT32_BLANK = 0x7ffffff0n;

function contentOf(values: Buffer, at: number, type: number): Pick<FieldValue, "value" | "blank"> {
  if (type === TYPE.double) {
    const value = values.readDoubleLE(at);
    return Math.abs(value) < DOUBLE_BLANK ? { value } : { blank: BLANKS[value - DOUBLE_BLANK] ?? "blank" };
  }
  if (type === TYPE.int64) {
    const value = values.readBigInt64LE(at);
    if (value >= INT64_BLANK) return { blank: BLANKS[Number(value - INT64_BLANK)] ?? "blank" };
    // A 32-bit blank is sometimes widened. Only the four exact values count: larger ones are real byte rates.
    const blank = BLANKS[Number(value - INT32_BLANK)];
    return blank ? { blank } : { value: Number(value) };
  }
  const value = type === TYPE.string ? textAt(values, at, 256) : "";
  return value === "" || value.startsWith("<<<") ? { blank: "blank" } : { value };
}

export function valueAt(values: Buffer, index: number): FieldValue {
  const at = index * VALUE_BYTES;
  const { value, blank } = contentOf(values, at + 32, values.readUInt16LE(at + 14));
  return {
    entity: entityAt(values, at + 4),
    field: values.readUInt16LE(at + 12),
    status: values.readInt32LE(at + 16),
    time: Number(values.readBigInt64LE(at + 24)) / 1000,
    value,
    blank,
  };
}
