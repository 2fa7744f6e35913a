import { describe, expect, it } from "vitest";
import { parseOutput } from "../../../../agent/access/tools/output.ts";
import { programOf } from "../../../../agent/access/tools/processes.ts";
import { Quantities, splitMemory } from "../../../../agent/access/tools/quantity.ts";
import { drawTable } from "../../../simulators/npu/tool.ts";

describe("a tool's output", () => {
  const json = { devices: [{ name: 'a "}" b' }, { name: "c" }] };
  const indented = JSON.stringify(json, null, 2);

  it.each([
    ["warning: old firmware\n", "", "warning: old firmware"],
    ['{"level":"warn"}\n', "", '{"level":"warn"}'],
    ["\u001b[33m[2026-01-01 WARN]\u001b[0m slow ", "", "[2026-01-01 WARN] slow"],
    ['cannot parse {"x\n', "", 'cannot parse {"x'],
    ["", "\nsee the log", "see the log"],
    ["\ufeff\r\n", "\r\n", undefined],
  ])("has its JSON found between %j and %j", (before, after, noise) => {
    expect(parseOutput(before + indented + after)).toEqual({ form: "json", json, noise });
  });

  it("is never taken for whole JSON when it is cut anywhere", () => {
    for (const whole of [indented, JSON.stringify(json.devices)])
      for (let length = 1; length < whole.length; length++)
        expect(parseOutput(whole.slice(0, length)).form).toBe("broken");
  });

  it("has its table read by heading, with CRLF and an unknown column", () => {
    const table = drawTable(["New", "PCI-BDF"], [[["x", "0000:01"]], [["y", ""]]], "Title").replaceAll("\n", "\r\n");
    expect(parseOutput(table)).toEqual({
      form: "tables",
      tables: [
        {
          title: "Title",
          columns: ["new", "pcibdf"],
          cutShort: false,
          blocks: [[{ new: "x", pcibdf: "0000:01" }], [{ new: "y", pcibdf: "" }]],
        },
      ],
    });
  });

  it("never gives part of a cell from a table that is cut short", () => {
    const whole = drawTable(["Device", "Util"], [[["rbln0", "98.7"]]]);
    for (let length = whole.indexOf("| rbln0") + 1; length < whole.lastIndexOf("\n+") + 1; length++) {
      const [table] = (parseOutput(whole.slice(0, length)) as any).tables;
      expect(table.cutShort).toBe(true);
      expect(table.blocks.flat().filter((row) => row.util !== "98.7")).toEqual([]);
    }
  });
});

describe("quantities", () => {
  it.each([
    ["watts", "17521800uW", 17.5218],
    ["watts", "75000mW", 75],
    ["watts", " 38.40 W", 38.4],
    ["celsius", "-5.5°C", -5.5],
    ["hertz", "1.75 GHz", 1.75e9],
    ["bytes", "1.5KiB", 1536],
    ["bytes", "2.4GB", 2.4e9],
    ["bytes", 4096, 4096],
    ["ratio", "4.4", 0.044],
    ["ratio", "100.3%", 1],
    ["ratio", 1e-7, 1e-9],
  ])("%s of %j is %d", (kind, text, expected) => {
    expect(new Quantities()[kind](text)).toBe(expected);
  });

  it.each([
    ["watts", "N/A"],
    ["watts", "-1W"],
    ["watts", "38,40 W"],
    ["watts", "1e999W"],
    ["celsius", "65535C"],
    ["bytes", "18446744073709551615"],
    ["bytes", ""],
    ["ratio", "255"],
    ["ratio", null],
    ["ratio", true],
  ])("%s of %j is absent", (kind, text) => {
    const quantities = new Quantities();
    expect([quantities[kind](text), quantities.unknownUnits.size]).toEqual([undefined, 0]);
  });

  it("never guesses a unit", () => {
    const quantities = new Quantities();
    const values = [
      quantities.watts("38"),
      quantities.watts("1MW"),
      quantities.celsius("90F"),
      quantities.bytes("3constructor"),
    ];
    expect(values).toEqual(Array(4).fill(undefined));
    expect(quantities.unknownUnits.size).toBe(4);
  });

  it.each([
    ["1.00/2.00 GiB (50.00%)", 2 ** 30, 2 ** 31],
    ["512.0MiB / 2GiB", 2 ** 29, 2 ** 31],
    ["N/A / 2GiB", undefined, 2 ** 31],
    ["1.00/N/A", undefined, undefined],
    ["3GiB / 2GiB", undefined, 2 ** 31],
    ["0B / 0B", undefined, undefined],
  ])("memory of %j", (cell, memoryUsedBytes, memoryTotalBytes) => {
    const [used, total] = splitMemory(cell);
    expect(new Quantities().memory(used, total)).toEqual({ memoryUsedBytes, memoryTotalBytes });
  });
});

it.each([
  ["/usr/bin/python3 app.py --key x", "python3"],
  ["serve\0--key\0x", "serve"],
  ["TOKEN=a/b serve", undefined],
  ["", undefined],
])("the program of %j is %j", (commandLine, name) => {
  expect(programOf(commandLine)).toBe(name);
});
