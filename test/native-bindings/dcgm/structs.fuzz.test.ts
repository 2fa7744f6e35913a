import fc from "fast-check";
import { expect, it } from "vitest";
import * as structs from "../../../native-bindings/dcgm/structs.ts";

const bytes = fc.uint8Array({ minLength: 1, maxLength: 64 });

it("any bytes in a value give a finite number, text or a blank", () => {
  fc.assert(
    fc.property(bytes, fc.constantFrom(100, 105, 115, 98), (content, type) => {
      const buffer = Buffer.alloc(structs.VALUE_BYTES, content);
      buffer.writeUInt16LE(type, 14);
      const { value, blank, time } = structs.valueAt(buffer, 0);
      expect(Number.isFinite(time)).toBe(true);
      expect(blank ? value === undefined : typeof value === "string" || Number.isFinite(value)).toBe(true);
    }),
  );
});

it("any counts in a list stay within its struct", () => {
  fc.assert(
    fc.property(bytes, (content) => {
      expect(structs.metricGroupsOf(structs.metricGroupsQuery(0).fill(content)).length).toBeLessThanOrEqual(10);
      expect(structs.gpuInstancesOf(structs.hierarchyQuery().fill(content)).length).toBeLessThanOrEqual(448);
    }),
  );
});
