import fc from "fast-check";
import { expect, it } from "vitest";
import { decodeField } from "../../../native-bindings/nvml/fields.ts";
import { Block } from "../../../native-bindings/nvml/structs.ts";

function field(valueType: number, union: bigint, code = 0) {
  const block = new Block(40);
  block.setU32(24, valueType);
  block.setU32(28, code);
  block.view.setBigUint64(32, union, true);
  return decodeField(block, 0);
}

it("reads only the bytes of a field's own type", () => {
  expect([field(1, 0xffff_ffff_0000_0030n), field(6, 0xffff_0030n), field(3, 2n ** 40n)]).toEqual([48, 48, 2 ** 40]);
  expect(field(0, 0x4048_0000_0000_0000n)).toBe(48);
});

it("gives nothing for a failed field, a sentinel or a negative number", () => {
  const values = [field(1, 48n, 3), field(3, 2n ** 64n - 1n), field(1, 2n ** 32n - 1n), field(5, 2n ** 32n - 5n)];
  expect(values).toEqual(Array(4).fill(undefined));
});

it("gives a finite number of at least 0, or nothing, for any bytes", () => {
  fc.assert(
    fc.property(fc.nat(9), fc.bigInt(0n, 2n ** 64n - 1n), (valueType, union) => {
      const value = field(valueType, union);
      return value === undefined || (Number.isFinite(value) && value >= 0);
    }),
  );
});

it("never reads text past its field", () => {
  fc.assert(
    fc.property(fc.uint8Array({ minLength: 16, maxLength: 16 }), (bytes) => {
      const block = new Block(16);
      block.bytes.set(bytes);
      const text = block.text(4, 8) ?? "";
      return text.length <= 8 && !text.includes("\0");
    }),
  );
});
