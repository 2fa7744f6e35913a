import { describe, expect, it } from "vitest";
import { findCircles } from "../../scripts/imports/circles.ts";
import { brokenRule } from "../../scripts/imports/floors.ts";
import { importsOf } from "../../scripts/imports/graph.ts";

describe("the import lint", () => {
  it("sees every kind of import, and no package or comment", () => {
    const source = `
      // A comment with a wide sign (µ) and import "./comment.ts"
      import fs from "node:fs";
      import type { A } from "./types.ts";
      export * from "../all.ts";
      export { b } from "./named.ts";
      const lazy = () => import("./deep/lazy.ts");`;
    expect(importsOf("x/y/file.ts", source).map(({ to }) => to)).toEqual([
      "x/y/types.ts",
      "x/all.ts",
      "x/y/named.ts",
      "x/y/deep/lazy.ts",
    ]);
  });

  it.each([
    ["agent/scheduler/a.ts", "toolkit/actions/apply.ts", /only reads/],
    ["exporters/http/a.ts", "toolkit/actions/apply.ts", /only reads/],
    ["common/a.ts", "agent/model/a.ts", /floors below/],
    ["toolkit/report/a.ts", "apps/top/index.ts", /floors below/],
    ["cli/a.ts", "scripts/a.ts", /floors below/],
    ["agent/sources/a.ts", "agent/pipeline/a.ts", /parts of agent/],
    ["agent/scheduler/a.ts", "agent/index.ts", /parts of agent/],
    ["apps/run/a.ts", "apps/top/views/a.ts", /index\.ts/],
    ["dashboards/source/a.ts", "agent/model/a.ts", /catalog/],
    ["cli/a.ts", "test/support/a.ts", /its tests/],
  ])("refuses %s importing %s", (from, to, rule) => {
    expect(brokenRule({ from, to })).toMatch(rule);
  });

  it.each([
    ["apps/top/a.ts", "toolkit/actions/apply.ts"],
    ["apps/run/a.ts", "apps/top/index.ts"],
    ["agent/index.ts", "agent/scheduler/a.ts"],
    ["dashboards/source/a.ts", "exporters/catalog/index.ts"],
  ])("lets %s import %s", (from, to) => {
    expect(brokenRule({ from, to })).toBeUndefined();
  });

  it.each([
    ["files", ["a/1>a/2", "a/2>a/3", "a/3>a/1"], [["a/1", "a/2", "a/3"]]],
    ["folders whose files form none", ["a/x/1>b/1", "b/2>a/y/1"], [["a/", "b/"]]],
    ["a folder and its sub-folder", ["a/1>a/b/1", "a/b/2>a/2"], [["a/", "a/b/"]]],
    ["nothing in a diamond", ["a/1>b/1", "a/1>c/1", "b/1>d/1", "c/1>d/1"], []],
  ])("finds the circle among %s", (_, pairs, expected) => {
    const imports = pairs.map((pair) => pair.split(">")).map(([from, to]) => ({ from, to }));
    expect(findCircles(imports).map((circle) => circle.map((link) => link.from))).toEqual(expected);
  });
});
