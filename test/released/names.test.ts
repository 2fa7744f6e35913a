import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { serve } from "../support/command.ts";
import { eventually, ROOT, scratch } from "../support/processes.ts";
import { DEMO_ENV } from "./node.ts";
import { fieldsOf, fixture, fixtureJson, flagsOf, missing, output, shipped, shippedNames, typesOf } from "./read.ts";

const NAMES = fixtureJson("names.json");

/** The settings with which the stored probe results were made. */
const PROBE_FLAGS =
  "--demo --seed=1 --requests=6 --duration=3s --warmup=1 --concurrency=1,4 --lengths=128,512,1024 --rates=1,8 --delays=2s";

const wordsOf = (text: string) => text.split(/[^\w-]+/);
const columnsOf = (file: string) => readFileSync(file, "utf8").split(/\r?\n/)[0].split(",");

describe("no name of 0.1.0 goes away", () => {
  it.each(Object.keys(NAMES.flags))("the command `accelens %s` and its flags", async (command) => {
    const help = await output(command ? [command, "--help"] : ["--help"]);
    expect(help).toContain(`Usage: accelens ${command}`);
    expect(missing(NAMES.flags[command], flagsOf(help))).toEqual([]);
    if (command === "probe") expect(missing(NAMES.experiments, wordsOf(help))).toEqual([]);
  });

  it.each(Object.keys(NAMES.shipped))("%s", (kind) => {
    expect(NAMES.shipped[kind]).not.toEqual([]);
    expect(missing(NAMES.shipped[kind], shippedNames()[kind])).toEqual([]);
  });

  it("the variables that have no flag", () => {
    expect(missing(NAMES.variables, wordsOf(shipped("docs/configuration.md")))).toEqual([]);
  });

  it("the kinds of finding", () => {
    const pages = readdirSync(join(ROOT, "docs")).filter((file) => file.endsWith(".md"));
    const manual = pages.map((page) => shipped(`docs/${page}`)).join("\n");
    expect(missing(NAMES.findingKinds, wordsOf(manual))).toEqual([]);
  });

  it("the families and fields of the demo, which variables set up", async () => {
    const agent = await serve([], { env: DEMO_ENV });
    onTestFinished(() => void agent.stop());
    let unseen: string[] = [...NAMES.demoFamilies, ...NAMES.json.demoSnapshot];
    await eventually(async () => {
      unseen = missing(unseen, [...typesOf(await agent.get("/metrics")), ...fieldsOf(await agent.snapshot())]);
      expect(unseen).toEqual([]);
    });
  });

  it("the parts of snapshot --json", async () => {
    const snapshot = JSON.parse(await output(["snapshot", "--json", "--demo"]));
    expect(missing(Object.keys(fixtureJson("snapshot.json")), Object.keys(snapshot))).toEqual([]);
  });

  it("the fields of analyze --json, for a run and for a comparison", async () => {
    const analysis = JSON.parse(await output(["analyze", fixture("probe"), fixture("probe"), "--json"]));
    expect(missing([...NAMES.json.analyze, ...NAMES.json.comparison], fieldsOf(analysis))).toEqual([]);
  });

  it("the files, manifest fields and CSV columns that probe writes", async () => {
    const folder = join(scratch(), "probe");
    await output(["probe", ...PROBE_FLAGS.split(" "), "--out", folder]);
    const files = readdirSync(fixture("probe"));
    expect(missing([...files, "report.html"], readdirSync(folder))).toEqual([]);

    const manifest = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
    expect(missing(fieldsOf(fixtureJson("probe/manifest.json")), fieldsOf(manifest))).toEqual([]);
    for (const file of files.filter((name) => name.endsWith(".csv"))) {
      expect(missing(columnsOf(fixture(`probe/${file}`)), columnsOf(join(folder, file))), file).toEqual([]);
    }
  });
});
