import fc from "fast-check";
import { expect, it } from "vitest";
import { catalog } from "../../exporters/catalog/index.ts";
import { statusPage } from "../../exporters/http/status-page.ts";
import { renderFamilies } from "../../exporters/prometheus/render.ts";
import { aDevice, anEngine, aSnapshot } from "../support/builders.ts";
import { parseMetrics } from "../support/metrics.ts";

const render = (fields, perProcess = false) =>
  parseMetrics(renderFamilies(catalog({ perProcess }), aSnapshot(fields), "prometheus"));

it("writes a true zero, and nothing for an absent or non-finite reading", () => {
  const metrics = render({
    devices: [aDevice({ fanRatio: 0, powerWatts: Number.NaN, lanes: { sm: 0.5, tensor: undefined } })],
  });
  expect(metrics.all("accel_fan_speed_ratio")).toMatchObject([
    { labels: { vendor: "nvidia", device: "gpu0", uuid: "GPU-0" }, value: 0 },
  ]);
  expect(metrics.all("accel_lane_active_ratio").map(({ labels }) => labels.lane)).toEqual(["sm"]);
  expect(metrics.text).not.toMatch(/accel_power_watts|accel_utilization_ratio/);
});

it("writes an unknown owner as empty labels, and PIDs only on request", () => {
  const fields = {
    devices: [aDevice({ processes: [{ pid: 7, memoryBytes: 9, workload: "w" }] })],
    workloads: [{ id: "w", name: "python", kind: "process", shares: [{ uuid: "GPU-0", pids: [7], memoryBytes: 9 }] }],
    engines: [anEngine({ kvUsage: 0.5 })],
  };
  const unknown = { namespace: "", pod: "", container: "" };
  expect(render(fields).value("accel_workload_memory_used_bytes", { workload: "python", ...unknown })).toBe(9);
  expect(render(fields).value("accel_kv_usage_ratio", unknown)).toBe(0.5);
  expect(render(fields).text).not.toContain("pid=");
  expect(render(fields, true).value("accel_process_memory_used_bytes", { pid: "7", workload: "python" })).toBe(9);
});

it("writes a histogram with the engine's buckets", () => {
  const metrics = render({
    engines: [anEngine({ latency: { ttft: { bounds: [0.5, 1], counts: [2, 3], count: 4, sum: 7 } } })],
  });
  const buckets = metrics.all("accel_engine_latency_seconds_bucket", { stage: "ttft" });
  expect(buckets.map(({ labels, value }) => [labels.le, value])).toEqual([
    ["0.5", 2],
    ["1.0", 3],
    ["+Inf", 4],
  ]);
  expect(metrics.value("accel_engine_latency_seconds_sum")).toBe(7);
});

it("names a counter's family without _total in OpenMetrics", () => {
  const snapshot = aSnapshot({ devices: [aDevice({ counters: { energyJoules: 3 } })] });
  expect(renderFamilies(catalog({ perProcess: false }), snapshot, "openmetrics")).toContain(
    "# TYPE accel_energy_joules counter\naccel_energy_joules_total{",
  );
});

it("keeps any name text, and never writes a series twice", () => {
  const name = fc.string({ unit: fc.constantFrom('"', "\\", "\n", "n", "}", ",", "=", " ", "界") });
  fc.assert(
    fc.property(fc.array(name), (models) => {
      const metrics = render({ engines: [...models, ...models].map((model) => anEngine({ model })) });
      expect(metrics.all("accel_engine_info").map(({ labels }) => labels.model)).toEqual([...new Set(models)]);
      expect(metrics.duplicates()).toEqual([]);
    }),
  );
});

it("keeps markup out of the status page", () => {
  const markup = "<script>alert(1)</script>";
  const page = statusPage(
    aSnapshot({ host: { hostname: markup }, devices: [aDevice({ model: markup, up: false, downReason: markup })] }),
  );
  expect(page).not.toContain("<script");
  expect(page.match(/&#60;script/g)).toHaveLength(4);
});
