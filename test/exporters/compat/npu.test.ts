import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Device } from "../../../agent/model/device.ts";
import { aDevice } from "../../support/builders.ts";
import { parseMetrics } from "../../support/metrics.ts";
import { lacksSamples, SAMPLES } from "../../support/tools.ts";
import { heldBy, scrape } from "./scrape.ts";

describe("the Rebellions exporter's names", () => {
  const die = (index: number, fields: Partial<Device>) =>
    aDevice({
      vendor: "rebellions",
      index,
      device: `rbln${index}`,
      uuid: `die-${index}`,
      model: "RBLN-CA25",
      pciDeviceId: "1250",
      driverVersion: "3.2.2",
      firmwareVersion: "3.2.1",
      ...fields,
    });
  const devices = [
    die(0, {
      utilization: 0.044,
      powerWatts: 45.2,
      temperatureCelsius: { core: 31 },
      performanceState: 2,
      memoryUsedBytes: 1000,
      memoryTotalBytes: 16877879296,
      pcie: { generation: 5, width: 8 },
    }),
    die(1, { utilization: 0.57 }),
    die(2, { up: false }),
  ];

  it.each([
    ["UTILIZATION", "utilization", [4.4, 57]],
    ["CARD_POWER", "power", [45.2]],
    ["TEMPERATURE", "temperature", [31]],
    ["DRAM_USED", "memory_used", [1000]],
    ["DRAM_TOTAL", "memory_total", [16877879296]],
    ["HEALTH", "health", [0, 0, 1]],
  ])("has %s and its newer name", async (legacy, name, values) => {
    const { all } = await scrape({ compat: "rbln" }, { devices });
    expect(all(`RBLN_DEVICE_STATUS:${legacy}`).map(({ value }) => value)).toEqual(values);
    expect(all(`rbln_npu_${name}`).map(({ value }) => value)).toEqual(values);
  });

  it("carries the exporter's labels", async () => {
    const { all, value } = await scrape({ compat: "rbln" }, { devices, allocations: [heldBy("die-0", "serve-0")] });
    expect(all("rbln_npu_power")[0].labels).toEqual({
      card: "RBLN-CA25",
      name: "rbln0",
      uuid: "die-0",
      deviceID: "1250",
      hostname: "node-1",
      driver_version: "3.2.2",
      firmware_version: "3.2.1",
      namespace: "team-a",
      pod: "serve-0",
      container: "main",
    });
    expect(value("rbln_npu_pcie_link_speed_gts")).toBe(32);
  });

  it.each([
    ["ok", 1],
    ["failed", 0],
    ["absent", undefined],
  ] as const)("says rbln_up for a source that is %s", async (state, up) => {
    const { value } = await scrape({ compat: "rbln" }, { sources: [{ source: "rebellions", state }] });
    expect(value("rbln_up")).toBe(up);
  });
});

describe("the FuriosaAI exporter's names", () => {
  const FURIOSA = { compat: "furiosa" };
  const card = (fields: Partial<Device>) =>
    aDevice({ vendor: "furiosa", device: "npu0", uuid: "N0", architecture: "RNGD", ...fields });

  it("keeps a dead card's labels, and gives it no readings", async () => {
    const { series } = await scrape(FURIOSA, { devices: [card({ up: false, firmwareVersion: "2026.3.0, 2d3f72a" })] });
    expect(series).toMatchObject([
      {
        name: "furiosa_npu_alive",
        value: 0,
        labels: { arch: "rngd", core: "0-7", firmware_version: "2026.3.0+2d3f72a" },
      },
    ]);
  });

  it("gives each core of a divided card its pod, and the card's power once", async () => {
    const devices = [card({ powerWatts: 155, cores: { 0: 0.5, 1: 0.25, 2: 0.887, 3: 0 } })];
    const allocations = [heldBy("N0", "a", { partition: "0-1" }), heldBy("N0", "b", { partition: "2" })];
    const { all } = await scrape(FURIOSA, { devices, allocations });
    const rows = (name: string) => all(name).map(({ labels, value }) => `${labels.core} ${labels.pod} ${value}`);
    expect(rows("furiosa_npu_core_utilization")).toEqual(["0 a 50", "1 a 25", "2 b 88.7", "3  0"]);
    expect(rows("furiosa_npu_hw_power")).toEqual(["0-7  155"]);
  });

  it.skipIf(lacksSamples)("gives the vendor's own scrape again, but for what the tool does not print", async () => {
    const real = parseMetrics(readFileSync(join(SAMPLES, "furiosa/exporter-2025.1.prom"), "utf8"));
    const { labels } = real.all("furiosa_npu_alive")[0];
    const device = card({
      uuid: labels.uuid,
      pciBusId: labels.pci_bus_id,
      powerWatts: real.value("furiosa_npu_hw_power"),
      driverVersion: labels.driver_version,
      firmwareVersion: labels.firmware_version,
      temperatureCelsius: { core: real.value("furiosa_npu_hw_temperature", { label: "peak" }) },
      clockHertz: { core: real.value("furiosa_npu_core_frequency", { core: "0" })! * 1e6 },
      cores: Object.fromEntries(
        real.all("furiosa_npu_core_utilization").map((one) => [one.labels.core, one.value / 100]),
      ),
    });
    const allocations = [heldBy(labels.uuid, labels.pod, { namespace: labels.namespace, container: labels.container })];
    const ours = await scrape(FURIOSA, { devices: [device], allocations, host: { hostname: labels.hostname } });
    const expected = real.series.filter((one) => !one.name.includes("cycle") && one.labels.label !== "ambient");
    expect(ours.series).toEqual(expected.map((one) => ({ ...one, value: expect.closeTo(one.value, 6) })));
  });
});
