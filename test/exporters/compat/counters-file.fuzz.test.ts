import fc from "fast-check";
import { expect, it } from "vitest";
import { parseCounters } from "../../../exporters/compat/counters-file.ts";
import { dcgmCompat } from "../../../exporters/compat/dcgm.ts";
import { createRenderer } from "../../../exporters/prometheus/render.ts";
import { aDevice, aSnapshot } from "../../support/builders.ts";
import { parseMetrics } from "../../support/metrics.ts";

const noise = fc
  .array(fc.oneof(fc.constantFrom(...',;\t"#\\ ', "\n", "gauge"), fc.string({ unit: "binary", maxLength: 4 })))
  .map((parts) => parts.join(""));
const row = fc
  .tuple(
    fc.constantFrom(
      "DCGM_FI_DEV_GPU_UTIL",
      "dcgm_fi_dev_gpu_util",
      "DCGM_FI_DEV_NAME",
      "DCGM_FI_DEV_XID_ERRORS",
      "DCGM_",
    ),
    fc.constantFrom("gauge", "counter", "label"),
    noise,
  )
  .map((cells) => cells.join(","));
const snapshot = aSnapshot({ devices: [aDevice({ utilization: 0.5, model: 'a"b\n', counters: { xidErrors: {} } })] });

it("any counters file gives a one-line error, or series that parse and are distinct", () => {
  fc.assert(
    fc.property(fc.array(fc.oneof({ arbitrary: row, weight: 8 }, noise), { maxLength: 5 }), (rows) => {
      const counters = parseCounters(rows.join("\n"));
      if (!Array.isArray(counters)) return void expect(counters.cause).toMatch(/^.+$/);
      const metrics = parseMetrics(createRenderer(dcgmCompat(counters).families, "prometheus")(snapshot).toString());
      expect(metrics.duplicates()).toEqual([]);
      expect(metrics.series.filter(({ value }) => value !== 50 && value !== 0)).toEqual([]);
    }),
  );
});
