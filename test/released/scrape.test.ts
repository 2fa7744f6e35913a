import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { serve } from "../support/command.ts";
import { parseMetrics } from "../support/metrics.ts";
import { eventually } from "../support/processes.ts";
import { fixedNode, NODE_ENV, SERVE_FLAGS } from "./node.ts";
import { fieldsOf, fixture, fixtureJson, missing, output, typesOf } from "./read.ts";

const NAMES = fixtureJson("names.json");

type Series = ReturnType<typeof parseMetrics>["series"][number];

/** A series may have gained labels. To Prometheus, an empty label is the same as none. */
function matches(golden: Series, served: Series) {
  const sameLabels = Object.entries(golden.labels).every(([label, value]) => (served.labels[label] ?? "") === value);
  if (!sameLabels) return false;
  // A value that depends on time is written `*`, which reads as NaN.
  if (Number.isNaN(golden.value)) return served.value > 0;
  return Math.abs(served.value - golden.value) <= 1e-9 * Math.abs(golden.value);
}

describe("the fixed node gives all that it gave with 0.1.0", () => {
  let node: Awaited<ReturnType<typeof fixedNode>>;
  let agent: Awaited<ReturnType<typeof serve>>;
  beforeAll(async () => {
    node = await fixedNode();
    agent = await serve([...node.args, ...SERVE_FLAGS], { env: NODE_ENV });
  });
  afterAll(async () => {
    await agent?.stop();
    await node?.stop();
  });

  it("serves every series of the golden scrape, with its type, labels and value", async () => {
    const golden = readFileSync(fixture("scrape.prom"), "utf8").replaceAll('"ENGINE"', `"${node.engine.address}"`);
    let unseen = parseMetrics(golden).series;
    let unseenTypes = typesOf(golden);
    expect(unseen.length).toBeGreaterThan(800);
    await eventually(async () => {
      const scrape = await agent.metrics();
      unseen = unseen.filter((series) => !scrape.all(series.name).some((served) => matches(series, served)));
      unseenTypes = missing(unseenTypes, typesOf(scrape.text));
      expect(unseen).toEqual([]);
      expect(unseenTypes).toEqual([]);
    });
  });

  it.each<string>(NAMES.routes)("answers on %s", async (route) => {
    await eventually(async () => expect(await agent.get(route)).not.toBe(""));
  });

  it.each(["targets", "history"])("has every field of /api/v1/%s", async (route) => {
    await eventually(async () => {
      const body = JSON.parse(await agent.get(`/api/v1/${route}`));
      expect(missing(NAMES.json[route], fieldsOf(body))).toEqual([]);
    });
  });

  it("has every field of doctor --json", async () => {
    await eventually(async () => {
      const diagnosis = JSON.parse(await output(["doctor", "--json", ...node.args, "--compat=dcgm"], NODE_ENV));
      expect(missing(NAMES.json.doctor, fieldsOf(diagnosis))).toEqual([]);
    });
  });

  // This comes last, because the fault that brings out the fields of a finding changes the node.
  it("has every field of /api/v1/snapshot", async () => {
    node.driver.raiseXid(2, 79);
    let unseen: string[] = NAMES.json.snapshot;
    await eventually(async () => {
      unseen = missing(unseen, fieldsOf(await agent.snapshot()));
      expect(unseen).toEqual([]);
    });
  });
});
