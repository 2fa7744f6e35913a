import { ERROR, NVML, VALUE_TYPE } from "./constants.ts";
import { type NvmlDevice, UNAVAILABLE } from "./device.ts";
import { Block, STRUCTS } from "./structs.ts";

const ITEM = STRUCTS.nvmlFieldValue_t;

/** The scope that sums an NVLink field over all links. */
export const ALL_LINKS = 0xffff_ffff;

/** One question to `nvmlDeviceGetFieldValues`. Its identity is its key, so each is made once and kept. */
export interface Field {
  readonly id: number;
  readonly scope?: number;
}

/** It lacks the fields that gave no value. */
export type FieldValues = ReadonlyMap<Field, number>;

let request = new Block(64 * ITEM.size);

function writeRequest(fields: readonly Field[]): void {
  if (request.bytes.length < fields.length * ITEM.size) request = new Block(fields.length * ITEM.size);
  request.bytes.fill(0, 0, fields.length * ITEM.size);
  let at = 0;
  for (const { id, scope = 0 } of fields) {
    request.setU32(at + ITEM.fieldId, id);
    request.setU32(at + ITEM.scopeId, scope);
    request.setU32(at + ITEM.nvmlReturn, ERROR.UNKNOWN);
    // A value that the driver leaves unwritten then reads as unknown.
    request.view.setInt32(at + ITEM.value, -1, true);
    request.view.setInt32(at + ITEM.value + 4, -1, true);
    at += ITEM.size;
  }
}

/** Reads all these fields in one call. Those that the device has refused before are left out of it. */
export function readFields(device: NvmlDevice, wanted: readonly Field[]): FieldValues {
  const { availability } = device;
  const fields = wanted.filter((field) => !availability.isRefused(field));
  const values = new Map<Field, number>();
  if (fields.length === 0) return values;
  writeRequest(fields);
  if (!device.call("nvmlDeviceGetFieldValues", 0, fields.length, request.bytes)) {
    return device.code === ERROR.INVALID_ARGUMENT ? readInHalves(device, fields) : values;
  }
  fields.forEach((field, index) => {
    const code = request.u32(index * ITEM.size + ITEM.nvmlReturn) ?? ERROR.UNKNOWN;
    const value = decodeField(request, index * ITEM.size);
    if (value !== undefined) {
      values.set(field, value);
      availability.answered(field);
    } else if (UNAVAILABLE.has(code) || code === ERROR.INVALID_ARGUMENT) availability.refused(field);
  });
  return values;
}

/** Finds the fields for whose sake a driver refuses a whole request, and reads the others. */
function readInHalves(device: NvmlDevice, fields: readonly Field[]): FieldValues {
  if (fields.every(({ id }) => id === fields[0]?.id)) {
    for (const field of fields) device.availability.refused(field);
    return new Map();
  }
  const half = Math.ceil(fields.length / 2);
  return new Map([...readFields(device, fields.slice(0, half)), ...readFields(device, fields.slice(half))]);
}

/** None of the fields that we read can be negative, so a negative value is absent like any other sentinel. */
export function decodeField(block: Block, at: number): number | undefined {
  if (block.u32(at + ITEM.nvmlReturn) !== NVML.SUCCESS) return undefined;
  const value = at + ITEM.value;
  switch (block.u32(at + ITEM.valueType)) {
    case VALUE_TYPE.DOUBLE: {
      const real = block.f64(value);
      return real !== undefined && real >= 0 ? real : undefined;
    }
    case VALUE_TYPE.UNSIGNED_INT:
    case VALUE_TYPE.SIGNED_INT:
      return block.u32(value);
    case VALUE_TYPE.UNSIGNED_LONG:
    case VALUE_TYPE.UNSIGNED_LONG_LONG:
    case VALUE_TYPE.SIGNED_LONG_LONG:
      return block.u64(value);
    case VALUE_TYPE.UNSIGNED_SHORT:
      return block.view.getUint16(value, true);
    default:
      return undefined;
  }
}
