import { ERROR, NVML, VALUE_TYPE } from "./constants.ts";
import type { NvmlDevice } from "./device.ts";
import { Block, STRUCTS } from "./structs.ts";

const ITEM = STRUCTS.nvmlFieldValue_t;

/** The scope that sums an NVLink field over all links. */
export const ALL_LINKS = 0xffff_ffff;

/** A fixed list of fields, read in one call. */
export class FieldQuery {
  readonly #fields: readonly { id: number; scope?: number }[];
  readonly #block: Block;

  constructor(fields: readonly { id: number; scope?: number }[]) {
    this.#fields = fields;
    this.#block = new Block(fields.length * ITEM.size);
  }

  /** The values in the order of the fields; an empty list when the whole call fails. */
  read(device: NvmlDevice): (number | undefined)[] {
    const block = this.#block;
    let at = 0;
    for (const { id, scope = 0 } of this.#fields) {
      block.setU32(at + ITEM.fieldId, id);
      block.setU32(at + ITEM.scopeId, scope);
      block.setU32(at + ITEM.nvmlReturn, ERROR.UNKNOWN);
      at += ITEM.size;
    }
    if (!device.call("nvmlDeviceGetFieldValues", 0, this.#fields.length, block.bytes)) return [];
    return this.#fields.map((_, index) => decodeField(block, index * ITEM.size));
  }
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
