import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Device } from "../../../agent/model/device.ts";
import { aDevice } from "../../support/builders.ts";
import { parseMetrics } from "../../support/metrics.ts";
import { lacksSamples, SAMPLES } from "../../support/tools.ts";
import { countersFile, heldBy, scrape } from "./scrape.ts";

const MIB = 2 ** 20;
const DCGM = { compat: "dcgm" };

const busy = aDevice({
  index: 3,
  minor: 5,
  uuid: "GPU-a",
  model: "NVIDIA A100",
  pciBusId: "00000000:3B:00.0",
  driverVersion: "550.1",
  utilization: 0.57,
  memoryUtilization: 0.29,
  powerWatts: 212.5,
  powerLimitWatts: 400,
  cudaVersion: "12.4",
  memoryTotalBytes: 40960 * MIB,
  memoryReservedBytes: 600 * MIB,
  memoryUsedBytes: 10090 * MIB + 5,
  temperatureCelsius: { core: 61, memory: 70 },
  clockHertz: { core: 1410e6, memory: 1215e6 },
  lanes: { tensor: 0.61, dram: 0.3, nvenc: 0.07, nvdec: 0.14 },
  graphicsEngineActive: 0.9,
  throttled: { power_cap: true, hw_thermal: true, sw_thermal: false },
  pcie: { txBytesPerSecond: 2048, rxBytesPerSecond: 4096 },
  nvlink: { txBytesPerSecond: 1_024_000, rxBytesPerSecond: 2_048_000 },
  remappedRows: { corrected: 2, uncorrected: 1, failed: false },
  counters: { energyJoules: 9022.652, pcieReplays: 4, xidErrors: {}, throttledSeconds: { power_cap: 1.5 } },
});

const withMig = aDevice({
  uuid: "GPU-m",
  powerWatts: 116,
  memoryTotalBytes: 40960 * MIB,
  memoryUsedBytes: 4482 * MIB,
  lanes: { tensor: 0.1 },
  partitions: [
    { partition: "7", profile: "1g.5gb", uuids: [], memoryTotalBytes: 4864 * MIB, memoryUsedBytes: 98 * MIB },
    { partition: "9", profile: "1g.5gb", uuids: [], memoryTotalBytes: 4864 * MIB, memoryUsedBytes: 4384 * MIB },
  ],
});

describe("dcgm-exporter's names", () => {
  it.each([
    ["DEV_GPU_UTIL", 57, "DEV_GPU_UTIL_RATIO", 0.57],
    ["DEV_MEM_COPY_UTIL", 29, "DEV_MEMORY_UTIL_RATIO", 0.29],
    ["DEV_ENC_UTIL", 7, "DEV_ENC_UTIL_RATIO", 0.07],
    ["DEV_DEC_UTIL", 14, "DEV_DEC_UTIL_RATIO", 0.14],
    ["DEV_SM_CLOCK", 1410, "DEV_SM_CLOCK_HERTZ", 1410e6],
    ["DEV_MEM_CLOCK", 1215, "DEV_MEMORY_CLOCK_HERTZ", 1215e6],
    ["DEV_GPU_TEMP", 61, "DEV_GPU_TEMP_CELSIUS", 61],
    ["DEV_MEMORY_TEMP", 70, "DEV_MEMORY_TEMP_CELSIUS", 70],
    ["DEV_POWER_USAGE", 212.5, "DEV_BOARD_POWER_WATTS", 212.5],
    ["DEV_TOTAL_ENERGY_CONSUMPTION", 9_022_652, "DEV_GPU_ENERGY_JOULES_TOTAL", 9022.652],
    ["DEV_FB_USED", 10090, "DEV_FB_USED_BYTES", 10090 * MIB + 5],
    ["DEV_FB_FREE", 30269, "DEV_FB_FREE_BYTES", 30270 * MIB - 5],
    ["DEV_FB_TOTAL", 40960, "DEV_FB_CAPACITY_BYTES", 40960 * MIB],
    ["DEV_FB_RESERVED", 600, "DEV_FB_RESERVED_BYTES", 600 * MIB],
    ["DEV_POWER_VIOLATION", 1.5e9, "DEV_GPU_POWER_THROTTLE_SECONDS_TOTAL", 1.5],
    ["DEV_CLOCK_THROTTLE_REASONS", 0x44, "DEV_CLOCKS_EVENT_REASONS", 0x44],
    ["DEV_NVLINK_BANDWIDTH_TOTAL", 3, "DEV_NVLINK_THROUGHPUT_BYTES_PER_SECOND", 3_072_000],
    ["DEV_UNCORRECTABLE_REMAPPED_ROWS", 1, "DEV_ROW_REMAP_UNCORRECTABLE_TOTAL", 1],
    ["DEV_ROW_REMAP_FAILURE", 0, "DEV_ROW_REMAP_FAILED", 0],
    ["PROF_PIPE_TENSOR_ACTIVE", 0.61, "PROF_TENSOR_UTIL_RATIO", 0.61],
    ["PROF_GR_ENGINE_ACTIVE", 0.9, "PROF_GR_ENGINE_UTIL_RATIO", 0.9],
    ["PROF_PCIE_RX_BYTES", 4096, "PROF_PCIE_RX_BYTES", 4096],
  ])("%s is %d, and %s is %d", async (name, value, renamed, baseValue) => {
    expect((await scrape(DCGM, { devices: [busy] })).value(`DCGM_FI_${name}`)).toBe(value);
    expect((await scrape({ compat: "dcgm-4.9" }, { devices: [busy] })).value(`DCGM_FI_${renamed}`)).toBe(baseValue);
  });

  it("carries the exporter's labels, and none of another vendor's devices", async () => {
    const npu = aDevice({ vendor: "furiosa", utilization: 1 });
    const { all } = await scrape(DCGM, { devices: [busy, npu], allocations: [heldBy("GPU-a", "train-0")] });
    expect(all("DCGM_FI_DEV_GPU_UTIL").map(({ labels }) => labels)).toEqual([
      {
        gpu: "3",
        UUID: "GPU-a",
        pci_bus_id: "00000000:3B:00.0",
        device: "nvidia3",
        modelName: "NVIDIA A100",
        Hostname: "node-1",
        hostname: "node-1",
        DCGM_FI_DRIVER_VERSION: "550.1",
        namespace: "team-a",
        pod: "train-0",
        container: "main",
      },
    ]);
  });

  it("serves both generations at once without a name twice", async () => {
    const both = await scrape({ compat: "dcgm,dcgm-4.9" }, { devices: [busy, withMig] });
    const types = both.text.match(/^# TYPE \S+/gm)!;
    expect(types).toEqual([...new Set(types)]);
    expect([both.duplicates(), both.notes]).toEqual([[], []]);
    expect(both.value("DCGM_FI_DEV_GPU_UTIL", { DCGM_FI_SYSTEM_DRIVER_VERSION: "550.1" })).toBe(57);
  });

  it("writes no series for a reading that is absent", async () => {
    expect((await scrape({ compat: "dcgm,dcgm-4.9" }, { devices: [aDevice()] })).text).toBe("");
  });

  it("holds the latest XID, also for a GPU that is down, and 0 only while XIDs are watched", async () => {
    const counters = { xidErrors: { 13: 5, 79: 1, 94: 1 } };
    const lost = aDevice({ up: false, counters, xidLastSeen: { 13: 1000, 79: 3000, 94: 2000 } });
    const { all } = await scrape(DCGM, { devices: [lost, busy, aDevice({ index: 1 })] });
    expect(all("DCGM_FI_DEV_XID_ERRORS")).toMatchObject([
      { value: 79, labels: { gpu: "0", err_code: "79", err_msg: "fell off the bus" } },
      { value: 0, labels: { gpu: "3", err_code: "0", err_msg: "No Error" } },
    ]);
  });

  it("gives MIG instances their own memory and pod, and the card's power once", async () => {
    const allocations = [heldBy("GPU-m", "small", { partition: "9" })];
    const { all } = await scrape(DCGM, { devices: [withMig], allocations });
    const rows = (name: string) => all(name).map(({ labels, value }) => [labels.GPU_I_ID, labels.pod, value]);
    expect(rows("DCGM_FI_DEV_FB_FREE")).toEqual([
      ["7", "", 4766],
      ["9", "small", 480],
    ]);
    expect(rows("DCGM_FI_DEV_POWER_USAGE")).toEqual([[undefined, "", 116]]);
    expect(rows("DCGM_FI_PROF_PIPE_TENSOR_ACTIVE")).toEqual([[undefined, "", 0.1]]);
  });

  it("serves exactly a counters file's fields, with its types, help and labels", async () => {
    const file = countersFile(`DCGM_FI_DEV_GPU_UTIL, gauge, Busy \\ share
      DCGM_FI_DEV_GPU_UTIL, counter, again
      DCGM_FI_DEV_FB_USED_BYTES, gauge
      DCGM_FI_CUDA_DRIVER_VERSION, label, CUDA
      DCGM_FI_DEV_FB_TOTAL, label, Size
      DCGM_FI_DEV_VGPU_UTILIZATIONS, gauge, vGPUs
      DCGM_FI_DEV_VGPU_UTILIZATIONS, gauge, vGPUs
      DCGM_FI_DEV_VGPU_VM_NAME, label, Guest
      DCGM_FI_DEV_SERIAL, gauge, Serial`);
    const { text, series, notes } = await scrape({ "dcgm-counters": file }, { devices: [busy] });
    expect(series.map(({ name }) => name)).toEqual(["DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_DEV_FB_USED_BYTES"]);
    expect(text).toContain("# HELP DCGM_FI_DEV_GPU_UTIL Busy \\\\ share\n# TYPE DCGM_FI_DEV_GPU_UTIL gauge\n");
    expect(series[0].labels).toMatchObject({ DCGM_FI_CUDA_DRIVER_VERSION: "12040", DCGM_FI_DEV_FB_TOTAL: "40960" });
    expect(notes.map(({ detail }) => detail.split(" ")[0])).toEqual(
      ["VGPU_UTILIZATIONS", "VGPU_VM_NAME", "SERIAL"].map((name) => `DCGM_FI_DEV_${name}`),
    );
  });
});

describe("the pod labels", () => {
  const workload = (id: string, pod?: string) =>
    ({ id, name: id, kind: "pod", namespace: pod && "team-b", pod, container: pod && "c", shares: [] }) as const;
  const workloads: any = [workload("w1", "p1"), workload("w2", "p2"), workload("xorg")];
  const usedBy = (...ids: (string | undefined)[]) => ids.map((id, pid) => ({ pid, workload: id }));
  const held = (pod: string, fields = {}) => heldBy("GPU-a", pod, fields);

  it.each([
    ["nobody", [], [], ["", "", ""]],
    ["one pod, twice over", [held("a"), held("a")], usedBy("w1"), ["team-a", "a", "main"]],
    ["two containers of a pod", [held("a"), held("a", { container: "side" })], [], ["team-a", "a", ""]],
    ["four pods", ["a", "b", "c", "d"].map((pod) => held(pod)), [], ["team-a", "", ""]],
    ["namesakes in two namespaces", [held("a"), held("a", { namespace: "other" })], [], ["", "", ""]],
    ["a pod's processes", [], usedBy("w1", "w1"), ["team-b", "p1", "c"]],
    ["two pods' processes", [], usedBy("w1", "w2"), ["team-b", "", ""]],
    ["a pod and a host process", [], usedBy("w1", "xorg"), ["", "", ""]],
    ["a pod and an unnamed process", [], usedBy("w1", undefined), ["", "", ""]],
  ])("of a GPU held by %s, in one series", async (_, allocations, processes, expected) => {
    const { all } = await scrape(DCGM, { devices: [{ ...busy, processes }], allocations, workloads });
    const rows = all("DCGM_FI_DEV_POWER_USAGE").map(({ labels, value }) => {
      return [labels.namespace, labels.pod, labels.container, value];
    });
    expect(rows).toEqual([[...expected, 212.5]]);
  });
});

describe.skipIf(lacksSamples)("against dcgm-exporter's own files", () => {
  const sample = (name: string) => join(SAMPLES, "dcgm-exporter", name);

  it.each(["default-counters-4.8.2.csv", "default-counters-4.9.excerpt.csv"])("serves all of %s", async (name) => {
    const rows = readFileSync(sample(name), "utf8").match(/^DCGM_\w+(?= *, *(gauge|counter))/gm)!;
    const { series, notes } = await scrape(
      { "dcgm-counters": sample(name) },
      { devices: [{ ...busy, extras: { vgpuLicensed: 0 } }] },
    );
    expect(series.map((one) => one.name)).toEqual(rows);
    expect(notes).toEqual([]);
  });

  it("gives a real scrape of two T4 again, series by series", async () => {
    const real = parseMetrics(readFileSync(sample("t4-kubernetes.prom"), "utf8"));
    const devices = real.all("DCGM_FI_DEV_GPU_TEMP").map(({ labels }): Device => {
      const of = (name: string) => real.value(`DCGM_FI_${name}`, { gpu: labels.gpu })!;
      return aDevice({
        index: Number(labels.gpu),
        uuid: labels.UUID,
        model: labels.modelName,
        driverVersion: labels.DCGM_FI_DRIVER_VERSION,
        powerWatts: of("DEV_POWER_USAGE"),
        utilization: of("DEV_GPU_UTIL") / 100,
        temperatureCelsius: { core: of("DEV_GPU_TEMP") },
        memoryUsedBytes: of("DEV_FB_USED") * MIB,
        memoryTotalBytes: (of("DEV_FB_USED") + of("DEV_FB_FREE")) * MIB,
        clockHertz: { core: of("DEV_SM_CLOCK") * 1e6, memory: of("DEV_MEM_CLOCK") * 1e6 },
        lanes: { tensor: of("PROF_PIPE_TENSOR_ACTIVE"), dram: of("PROF_DRAM_ACTIVE") },
        counters: { energyJoules: of("DEV_TOTAL_ENERGY_CONSUMPTION") / 1000, xidErrors: {} },
      });
    });
    const ours = await scrape(DCGM, { devices, allocations: [heldBy(devices[0].uuid, "workload-1")] });
    const shared = real.series.filter(({ name }) => ours.all(name).length > 0);
    expect(shared.length).toBeGreaterThanOrEqual(20);
    for (const { name, labels, value } of shared) expect([name, ours.value(name, labels)]).toEqual([name, value]);
  });
});
