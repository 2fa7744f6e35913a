import fc from "fast-check";
import { expect, it } from "vitest";
import { readEngines } from "../../../../../agent/sources/inference/engines/read.ts";
import { readPlainSeries } from "../../../../../agent/sources/inference/exposition/plain.ts";
import { messyBody } from "../../../../support/messy-body.ts";
import { readAll } from "./read-all.ts";

it("reads back any label text and any number", async () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(...'\\"\n,={}# n'), fc.string({ unit: "grapheme", maxLength: 1 })),
  });
  await fc.assert(
    fc.asyncProperty(text, text, fc.double(), async (a, b, value) => {
      const quote = (one: string) => one.replaceAll("\\", "\\\\").replaceAll('"', '\\"').replaceAll("\n", "\\n");
      const { series } = await readAll(`m{a="${quote(a)}",b="${quote(b)}"} ${value}\n`);
      expect(series).toEqual([{ name: "m", labels: { a, b }, value: value === 0 ? 0 : value }]);
    }),
  );
});

it("makes only finite, unique readings of any body", async () => {
  await fc.assert(
    fc.asyncProperty(messyBody, async (body) => {
      const [{ engines }, { series }] = [await readEngines(body), await readPlainSeries(body)];
      JSON.stringify([engines, series], (_key, value) => {
        if (typeof value === "number") expect(Number.isFinite(value)).toBe(true);
        return value;
      });
      expect(new Set(engines.map(({ engine, model, rank }) => JSON.stringify([engine, model, rank]))).size).toBe(
        engines.length,
      );
      for (const { kvUsage = 0 } of engines) expect(kvUsage >= 0 && kvUsage <= 1).toBe(true);
    }),
  );
});
