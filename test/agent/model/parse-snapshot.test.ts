import { join } from "node:path";
import { expect, it } from "vitest";
import { parseSnapshot } from "../../../agent/model/parse-snapshot.ts";
import { RecordingWriter } from "../../../toolkit/clients/recording/writer.ts";
import { aDevice, anEngine, aSnapshot } from "../../support/builders.ts";
import { run } from "../../support/command.ts";
import { scratch } from "../../support/processes.ts";

/** What a later release might send: more fields at every depth, and more words in every set. */
function fromNewerAgent() {
  const device = {
    ...aDevice({ vendor: "acme", laneSource: "acme-profiler" }),
    memoryKind: "pooled",
    lanes: { sm: 0.5, sparse: 0.1 },
    temperatureCelsius: { core: 40, sensors: ["inlet"] },
    counters: { rollovers: { recent: [1] } },
  };
  const finding = {
    kind: "coolant_leak",
    severity: "emergency",
    summary: "The rack is wet.",
    evidence: [],
    advice: "",
    since: 0,
  };
  const snapshot = {
    ...aSnapshot(),
    racks: [{ name: "a" }],
    devices: [device],
    engines: [{ ...anEngine(), role: "encode", slo: "at_risk" }],
    findings: [finding],
    sources: [{ source: "coolant", state: "starting" }],
  };
  return JSON.parse(JSON.stringify(snapshot));
}

it("reads a newer agent's snapshot whole", () => {
  expect(parseSnapshot(fromNewerAgent())).toEqual(fromNewerAgent());
});

it("shows a finding of a kind that it does not know", async () => {
  const file = join(scratch(), "newer.rec");
  const writer = new RecordingWriter(file, false);
  writer.add(fromNewerAgent());
  writer.close();
  const { stdout, stderr, code } = await run(["top", "--once", "--replay", file], {
    env: { COLUMNS: "160", LINES: "40" },
  });
  expect(code, stderr).toBe(0);
  expect(stdout).toContain("The rack is wet.");
});

it("names a known field that has the wrong type", () => {
  const snapshot = fromNewerAgent();
  snapshot.devices[0].lanes.sm = "half";
  expect(() => parseSnapshot(snapshot)).toThrow("devices.0.lanes.sm is missing or wrong");
});

it("refuses a later version, whose fields may mean something else", () => {
  expect(() => parseSnapshot({ ...fromNewerAgent(), version: 2 })).toThrow("upgrade accelens");
});
