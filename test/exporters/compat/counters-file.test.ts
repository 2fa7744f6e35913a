import { describe, expect, it } from "vitest";
import { UsageError } from "../../../common/settings/setting.ts";
import { readCounters } from "../../../exporters/compat/counters-file.ts";
import { countersFile } from "./scrape.ts";

const CLEAN = `# A comment with a "stray quote, and commas
DCGM_FI_DEV_GPU_TEMP,gauge,Heat in °C
DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION,counter,Energy
DCGM_FI_DRIVER_VERSION,label,Driver
`;
const COUNTERS = [
  { name: "DCGM_FI_DEV_GPU_TEMP", type: "gauge", help: "Heat in °C" },
  { name: "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", type: "counter", help: "Energy" },
  { name: "DCGM_FI_DRIVER_VERSION", type: "label", help: "Driver" },
];

describe("a counters file", () => {
  it.each([
    ["nothing odd", CLEAN],
    ["a BOM and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
    ["spaces and tabs", CLEAN.replaceAll(",", " ,\t\u00a0").replaceAll("\n", " \n  ")],
    ["semicolons, announced as Excel does", `sep=;\n${CLEAN.replaceAll(",", ";")}`],
    ["tabs", CLEAN.replaceAll(",", "\t")],
    ["blank and padded rows", CLEAN.replaceAll("\n", ",,\n\n,,\n;;\n")],
    ["other letter case", CLEAN.replace(/^DCGM\w+/gm, (name) => name.toLowerCase()).replace("gauge", "GAUGE")],
    ["quotes", CLEAN.replace(/[^,\n]+/g, (cell) => ` "${cell.replaceAll('"', '""')}" `)],
    ["a header row", `DCGM FIELD,Prometheus metric type,help message\n${CLEAN}`],
    ["no last line end", CLEAN.trimEnd()],
  ])("with %s reads like a clean one", (_, content) => {
    expect(readCounters(countersFile(content))).toEqual(COUNTERS);
  });

  it("in Latin-1 and padded with no-break spaces loses only the degree sign", () => {
    const saved = Buffer.from(`\u00a0\n${CLEAN.replace(/^(DCGM\w+),/gm, "\u00a0$1\u00a0,\u00a0")}`, "latin1");
    expect(readCounters(countersFile(saved))).toEqual(COUNTERS.with(0, { ...COUNTERS[0], help: "Heat in \ufffdC" }));
  });

  it("takes help with commas or quotes in it, or none", () => {
    const file = countersFile(
      'DCGM_A, gauge, one, two\nDCGM_B, gauge, "one, two"\nDCGM_C, gauge, 19" #rack\nDCGM_D, gauge',
    );
    expect(readCounters(file).map(({ help }) => help)).toEqual(["one, two", "one, two", '19" #rack', undefined]);
  });

  it.each([
    ["DCGM_FI_DEV_GPU_UTIL, guage, Use", /line 6: the type of DCGM_FI_DEV_GPU_UTIL must be .*, not "guage"$/],
    ["DCGM_FI_DEV_GPU_UTIL", /line 6: the type of DCGM_FI_DEV_GPU_UTIL must be one of gauge, counter, label$/],
    ["my_metric, gauge, Mine", /line 6: "my_metric" is no DCGM field/],
    ['DCGM_X{a="b"} 1, gauge, Use', /line 6: .* is no DCGM field/],
    ['DCGM_FI_DEV_GPU_UTIL, gauge, "Use', /line 6: a quoted cell must end in a quote/],
  ])("is refused for the row %s, with its line", (row, message) => {
    const file = countersFile(`${CLEAN}\n${row}\n`.replaceAll("\n", "\r\n"));
    expect(() => readCounters(file)).toThrow(message);
    expect(() => readCounters(file)).toThrow(UsageError);
  });

  it("is refused when it is missing, too large or selects nothing", () => {
    expect(() => readCounters(`${countersFile("")}.gone`)).toThrow(/^--dcgm-counters: .*no such file/);
    expect(() => readCounters(countersFile(CLEAN.repeat(2000)))).toThrow(/larger than 256/);
    expect(() => readCounters(countersFile("# all off\n"))).toThrow(/no gauge or counter row/);
  });
});
