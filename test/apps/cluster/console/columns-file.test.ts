import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseColumns, readColumns } from "../../../../apps/cluster/console/columns-file.ts";
import { consoleOf } from "../../../support/console.ts";
import { scratch } from "../../../support/processes.ts";

const CLEAN = "columns:\n  pods: [name, tok/s, node]\n";
const CHOSEN = { pods: ["NAME", "TOK/S", "NODE"] };

test.each([
  ["clean", Buffer.from(CLEAN)],
  ["a byte-order mark and CRLF", Buffer.from(`\ufeff${CLEAN.replaceAll("\n", "\r\n")}`)],
  ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
  [
    "other case and a block list",
    Buffer.from("# mine\nVersion: 1\n\nColumns:\n  Pods:\n    - NAME\n    - Tok_s\n    - node\n"),
  ],
  ["no brackets", Buffer.from("columns:\n  pods: name; tok/s, node,\n")],
])("reads the usual file as it is saved: %s", (_name, bytes) => {
  const folder = scratch();
  mkdirSync(join(folder, "accelens"));
  writeFileSync(join(folder, "accelens/cluster.yaml"), bytes);
  expect(readColumns(undefined, { XDG_CONFIG_HOME: folder })).toEqual(CHOSEN);
});

test("the usual file may be missing or empty, but one that was named must exist", () => {
  expect(readColumns(undefined, { XDG_CONFIG_HOME: scratch() })).toEqual({});
  expect(parseColumns("# nothing yet\n")).toEqual({});
  expect(parseColumns("columns:\n")).toEqual({});
  expect(() => readColumns(join(scratch(), "none.yaml"), {})).toThrow(/none.yaml: there is no such file/);
});

test.each([
  ["columns:\n  pods:\n    - name\n    - tps\n", /^line 4: pods has no column "tps"; it has name, /],
  ["columns:\n\n  pod: [name]\n", /^line 3: "pod" is no view with columns/],
  ["columns:\n  overview: [name]\n", /^line 2: "overview" is no view with columns/],
  ["pods: [name]\n", /^line 1: "pods" is no setting/],
  ["columns:\n  pods: []\n", /^line 2: pods needs at least one column/],
  ["columns:\n  pods: [name]\n  PODS: [node]\n", /^line 3: the columns of pods are chosen twice/],
  ["columns:\n\tpods: [name]\n", /^line 2: this is not valid YAML/],
  ["columns: [name]\n", /^line 1: expected a view with its columns/],
  ["version: 2\n", /^line 1: only version 1/],
])("names the line at fault in %j", (text, message) => {
  expect(() => parseColumns(text)).toThrow(message);
});

test("a view shows the chosen columns in their order", () => {
  expect(consoleOf("pods", { columns: CHOSEN }).lines("TOK/S")).toEqual(["NAME TOK/S NODE"]);
});
