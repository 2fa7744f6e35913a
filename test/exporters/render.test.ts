import fc from "fast-check";
import { expect, it } from "vitest";
import { catalog } from "../../exporters/catalog/index.ts";
import { statusPage } from "../../exporters/http/status-page.ts";
import { createRenderer } from "../../exporters/prometheus/render.ts";
import { aDevice, anEngine, aSnapshot } from "../support/builders.ts";
import { parseMetrics } from "../support/metrics.ts";

const render = (fields, perProcess = false) =>
  parseMetrics(createRenderer(catalog({ perProcess }), "prometheus")(aSnapshot(fields)).toString());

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
  expect(createRenderer(catalog({ perProcess: false }), "openmetrics")(snapshot).toString()).toContain(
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

it("renders a snapshot the same whatever it rendered before", () => {
  const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined });
  const reading = maybe(fc.constantFrom(0, 0.5, -1e-7, 1.2345678901234567e300, Number.NaN));
  const device = fc.record({
    index: fc.nat(2),
    model: maybe(fc.constantFrom("a", "é")),
    powerWatts: reading,
    lanes: fc.record({ sm: reading, dram: reading }),
  });
  const latency = fc
    .subarray([0.1, 1, 5])
    .map((bounds) => ({ ttft: { bounds, counts: bounds.map(() => 1), count: 2, sum: 3 } }));
  const pod = fc.record({
    namespace: fc.constant("n"),
    pod: fc.constant("p"),
    labels: fc.dictionary(fc.constantFrom("a", "b"), fc.constantFrom("x", "y")),
  });
  const snapshot = fc.record({
    devices: fc.array(device.map(aDevice)),
    engines: fc.array(fc.record({ latency }).map(anEngine)),
    pods: fc.array(pod),
  });
  const renderer = () => createRenderer(catalog({ perProcess: false }), "prometheus");
  const seasoned = renderer();
  fc.assert(
    fc.property(snapshot.map(aSnapshot), (next) => {
      expect(seasoned(next).toString()).toBe(renderer()(next).toString());
    }),
  );
});
