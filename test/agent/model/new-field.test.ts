// Adds fields to the schemas in a scratch copy. Each must reach the snapshot by itself, or stop the compiler.
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { aDevice, aSnapshot, fakeClock } from "../../support/builders.ts";
import { sourceCopy } from "../../support/source-copy.ts";

const NEED_A_DECISION = [
  ["deviceCountersSchema", "newCounter", "agent/pipeline/devices/ledger.ts"],
  ["deviceIdentitySchema", "newIdentity", "agent/pipeline/devices/roster.ts"],
  ["deviceSchema", "newState", "agent/pipeline/devices/roster.ts"],
  ["activitySchema", "newActivity", "agent/pipeline/devices/roster.ts"],
  ["throughputSchema", "newThroughput", "agent/pipeline/devices/roster.ts"],
  ["deviceProcessSchema", "newProcessField", "agent/pipeline/join/workloads.ts"],
];

const copy = sourceCopy();
let errors: string[];

beforeAll(async () => {
  for (const [schema, field] of [...NEED_A_DECISION, ["deviceReadingsSchema", "newReading"]]) {
    copy.replace("agent/model/schemas/device.ts", `const ${schema} = object({`, `$&\n  ${field}: optional(number),`);
  }
  errors = (await copy.build()).split(/\n(?=\S)/);
});

it.each(NEED_A_DECISION)("does not compile with a new field in %s until it is handled", (_schema, field, file) => {
  const complaint = expect.stringMatching(new RegExp(`^${file}.*Property '${field}' is (missing|optional)`, "s"));
  expect(errors).toContainEqual(complaint);
});

it("carries a new reading through the pipeline and the parser, which checks it", async () => {
  expect(errors.join("\n")).not.toContain("Property 'newReading'");
  const load = (file: string) => import(join(copy.root, "dist/agent", file));
  const { createPipeline } = await load("pipeline/index.js");
  const { noFacts } = await load("model/source.js");
  const { parseSnapshot } = await load("model/parse-snapshot.js");

  const pipeline = createPipeline({ intervalMs: 1000, demo: false, clock: fakeClock() });
  const snapshot = pipeline({ ...noFacts(), devices: [{ at: 0, device: { ...aDevice(), newReading: 7 } }] }, []);
  expect(parseSnapshot(JSON.parse(JSON.stringify(snapshot))).devices[0].newReading).toBe(7);

  const wrong = JSON.parse(JSON.stringify(aSnapshot({ devices: [{ ...aDevice(), newReading: "seven" }] })));
  expect(() => parseSnapshot(wrong)).toThrow("devices.0.newReading");
});
