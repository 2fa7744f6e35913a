import { describe, expect, it } from "vitest";
import { parseOutput } from "../../../../agent/access/tools/output.ts";
import { Quantities } from "../../../../agent/access/tools/quantity.ts";
import { furiosa } from "../../../../agent/vendors/furiosa/index.ts";
import { parseInfo, parseStatus, parseVersion } from "../../../../agent/vendors/furiosa/parse.ts";
import { parsePs, parseTop, statusFromTop } from "../../../../agent/vendors/furiosa/processes.ts";
import { fakeTool } from "../../../simulators/npu/tool.ts";
import { sampleText, toolSourceOf } from "../../../support/tool-source.ts";
import { lacksSamples } from "../../../support/tools.ts";

const text = (file: string) => sampleText(`furiosa/${file}`);
const read = (parse, file: string) => parse(parseOutput(text(file)), new Quantities());
const figure = (printed?: string) => (printed ? Number.parseFloat(printed) : undefined);
const figures = (file: string, pattern: RegExp) => [...text(file).matchAll(pattern)].map((match) => match[1]);

describe.skipIf(lacksSamples)("real output of the FuriosaAI tools", () => {
  it.each(["smi-2026.1.1-info-idle", "smi-2026.1.1-info-loaded", "smi-2026.4.0-info", "furiosactl-info"])(
    "%s.json",
    (name) => {
      expect(read(parseInfo, `${name}.json`)).toMatchObject(
        JSON.parse(text(`${name}.json`)).map((entry) => ({
          device: entry.dev_name,
          uuid: entry.device_uuid,
          serial: entry.device_sn,
          pciBusId: entry.pci_bdf,
          model: entry.arch ? "RNGD" : "Warboy",
          legacy: !entry.arch,
          firmwareVersion: entry.firmware,
          powerWatts: figure(entry.power),
          powerLimitWatts: figure(entry.power_limit),
          temperatureCelsius: { core: figure(entry.temperature) },
          clockHertz: entry.core_clock && { core: 2e9 },
        })),
      );
    },
  );

  it.each(["docs-2025.2-info-full", "docs-2026.1-info-full", "docs-2026.1-info", "furiosactl-info-full"])(
    "%s.txt",
    (name) => {
      const column = (pattern: RegExp) => figures(`${name}.txt`, pattern);
      expect(read(parseInfo, `${name}.txt`)).toMatchObject(
        column(/(npu\d)/g).map((device, row) => ({
          device,
          uuid: column(/([\d-]{36}) /g)[row],
          pciBusId: column(/(0000:\S+)/g)[row],
          model: name.startsWith("docs") ? "RNGD" : "Warboy",
          temperatureCelsius: { core: Number(column(/([\d.]+)°C/g)[row]) },
          powerWatts: Number(column(/([\d.]+) W /g)[row]),
          clockHertz: column(/(MHz)/g)[row] && { core: 2e9 },
        })),
      );
    },
  );

  it.each(["smi-2026.1.1-status-idle", "smi-2026.1.1-status-loaded", "smi-2026.4.0-status.synthetic"])(
    "%s.json",
    (name) => {
      expect(read(parseStatus, `${name}.json`)).toEqual(
        JSON.parse(text(`${name}.json`)).map((entry, index) => {
          const ratios = entry.pe_utilizations.map((core) => core.pe_utilization / 100);
          return {
            index,
            memoryUsedBytes: (entry.memory.DRAM ?? entry.memory).used_size,
            memoryTotalBytes: 51002736640,
            cores: { ...ratios.map((ratio) => expect.closeTo(ratio, 9)) },
            utilization: expect.closeTo(ratios.reduce((a, b) => a + b) / 8, 9),
          };
        }),
      );
    },
  );

  it.each([
    ["docs-2025.2-status.txt", {}],
    ["docs-2026.1-status.txt", { memoryUsedBytes: 0, memoryTotalBytes: 51002736640 }],
  ])("%s", (file, memory) => {
    const idle = { cores: { ...Array(8).fill(0) }, utilization: 0, ...memory };
    expect(read(parseStatus, file)).toEqual([0, 1, 2, 3].map((index) => ({ index, ...idle })));
  });

  it("lists processes without their arguments", () => {
    expect(read(parsePs, "smi-2026.4.0-ps.json")).toEqual([
      { pid: 37839, name: "python3", index: 0, cores: [0, 7] },
      { pid: 38166, name: "python3", index: 1, cores: [0, 7] },
    ]);
    expect(read(parsePs, "docs-2026.1-ps.txt")).toEqual(
      [0, 1, 2, 3].map((index) => ({ pid: 3283, name: "furiosa-mlperf", index, cores: [0, 7] })),
    );
    expect(read(parsePs, "furiosactl-ps.txt")).toEqual([{ pid: 132529, name: "python3", index: 0, cores: [0, 1] }]);
  });

  it("takes the last line of `top`, and the driver's version rather than the tool's", () => {
    expect(statusFromTop(parseTop(text("furiosactl-top.txt"), new Quantities()))).toEqual([
      { index: 1, cores: { 0: 0.4906, 1: 0.4906 }, utilization: 0.4906 },
    ]);
    expect(read(parseVersion, "smi-2026.1.1-version.txt")).toBe("2026.3.1, e28c5c0");
  });

  it("reads a host whose tool has only tables", async () => {
    const tool = fakeTool("furiosa-smi", {
      "info --format full": text("docs-2026.1-info-full.txt"),
      status: text("docs-2026.1-status.txt"),
      ps: text("docs-2026.1-ps.txt"),
    });
    const { state, devices } = await (await toolSourceOf(furiosa, tool.path)).next();
    expect(state).toBe("ok");
    expect(devices).toMatchObject(
      [38.4, 37.44, 37.44, 39.36].map((powerWatts) => ({ powerWatts, utilization: 0, processes: [{ pid: 3283 }] })),
    );
  });
});
