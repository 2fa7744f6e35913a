import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { rebellions } from "../../../../agent/vendors/rebellions/index.ts";
import { fakeTool } from "../../../simulators/npu/tool.ts";
import { sampleText, toolSourceOf } from "../../../support/tool-source.ts";
import { lacksSamples, SAMPLES } from "../../../support/tools.ts";

const GIB = 2 ** 30;
const files = lacksSamples ? [] : readdirSync(`${SAMPLES}/rbln`);

async function read(file: string) {
  const tool = fakeTool("rbln-stat", { [file.endsWith(".json") ? "--json" : ""]: sampleText(`rbln/${file}`) });
  return (await toolSourceOf(rebellions, tool.path)).next();
}

describe.skipIf(lacksSamples)("real output of the Rebellions tools", () => {
  it.each(files.filter((file) => file.endsWith(".json")))("%s", async (file) => {
    const printed = JSON.parse(sampleText(`rbln/${file}`));
    const { state, notes, devices } = await read(file);
    expect([state, notes, devices.length]).toEqual(["ok", undefined, printed.devices.length]);
    const cards = new Map<string, number>();
    for (const entry of printed.devices) {
      cards.set(entry.sid, Number.parseInt(entry.card_power, 10) / (entry.card_power.endsWith("mW") ? 1e3 : 1e6));
      expect(devices.find((device) => device.uuid === entry.uuid)).toMatchObject({
        up: true,
        device: entry.device.replace("/dev/", ""),
        model: entry.name,
        card: entry.sid,
        driverVersion: printed.KMD_version,
        firmwareVersion: entry.fw_ver,
        pciBusId: entry.pci.bus_id,
        memoryUsedBytes: Number(entry.memory.used),
        memoryTotalBytes: Number(entry.memory.total),
        utilization: expect.closeTo(entry.util / 100, 9),
        temperatureCelsius: { core: Number.parseInt(entry.temperature, 10) },
        performanceState: Number(entry.pstate.slice(1)),
        pcie: { generation: entry.pci.link_speed === "Gen4" ? 4 : 5, width: 16 },
      });
    }
    const powered = devices.filter((device) => device.powerWatts !== undefined);
    expect(powered.map((device) => [device.card, device.powerWatts]).sort()).toEqual([...cards].sort());
  });

  it("attributes contexts only where `npu` names one die", async () => {
    const { devices } = await read("ca22-kmd3.0.0-loaded.json");
    const engine = { pid: 2733390, name: "VLLM::EngineCore", memoryBytes: 3.5 * GIB };
    expect(devices.filter((device) => device.processes).map((device) => [device.device, device.processes])).toEqual([
      ["rbln6", [{ ...engine, utilization: 0.167 }]],
      ["rbln7", [{ ...engine, utilization: 0.174 }]],
    ]);
  });

  it("reads a context's memory in bytes and with a unit", async () => {
    const { devices } = await read("cr13-kmd3.5.1-loaded.json");
    expect(devices.map((device) => device.processes![0].pid)).toEqual([3847547, 3847579, 3847554, 3847572]);
    for (const device of devices) expect(device.processes![0].memoryBytes).toBe(device.memoryUsedBytes);
    expect((await read("sdk1-milliwatts.synthetic.json")).devices[0].processes).toEqual([
      { pid: 1234, name: "test_app", memoryBytes: GIB / 2, utilization: 0.155 },
    ]);
  });

  it("reads the tables", async () => {
    const memoryTotalBytes = Math.round(15.7 * GIB);
    expect(await read("ca22-kmd3.0.0-table.txt")).toMatchObject({
      state: "ok",
      devices: [
        {
          model: "RBLN-CA22",
          driverVersion: "3.0.0",
          pciBusId: "0000:24:00.0",
          temperatureCelsius: { core: 38 },
          powerWatts: 25.2,
          performanceState: 14,
          memoryUsedBytes: 0,
          memoryTotalBytes,
          utilization: 0,
          processes: [],
        },
      ],
    });
    expect((await read("ca12-docs-table.excerpt.txt")).devices).toMatchObject([
      { driverVersion: undefined, powerWatts: 43.9, memoryUsedBytes: 2.4e9, utilization: 0.987, processes: undefined },
      { device: "rbln1", powerWatts: 6.1, memoryUsedBytes: 0, memoryTotalBytes, temperatureCelsius: { core: 25 } },
    ]);
    const excerpt = await read("ca25-kmd3.2.2-table.excerpt.txt");
    expect(excerpt.detail).toContain("cut short");
    expect(excerpt.devices.map((die) => [die.model, die.temperatureCelsius!.core, die.powerWatts])).toEqual([
      ["RBLN-CA25", 39, 45.2],
      ["RBLN-CA25", 42, undefined],
      ["RBLN-CA25", 37, undefined],
      ["RBLN-CA25", 32, undefined],
      ["RBLN-CA25", 42, 45.6],
    ]);
  });
});
