import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { RowEncoder } from "../../../apps/run/export/encoder.ts";
import { aDevice, aSnapshot } from "../../support/builders.ts";
import { environment, MAIN, run } from "../../support/command.ts";
import { ROOT, scratch, start } from "../../support/processes.ts";
import { recordingOf } from "../../support/top.ts";

const RELEASED = join(ROOT, "test/released/fixtures/demo.rec");
const DEMO = ["--demo", "-i", "100ms"];
const rowsOf = (csv: string): Record<string, string>[] => parse(csv, { columns: true });

function encoded(format: "csv" | "jsonl", fields: Parameters<typeof aDevice>[0]) {
  const encoder = new RowEncoder({ format, table: "devices" });
  return encoder.header + encoder.linesOf(aSnapshot({ devices: [aDevice(fields)] }), 0);
}

it.each(["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", '=A1,"b";c'])("keeps %j text in a spreadsheet", (model) => {
  const fields = { model, temperatureCelsius: { core: -5 } };
  expect(rowsOf(encoded("csv", fields))).toMatchObject([
    { model: `'${model.replace("\t", " ")}`, temperature_celsius: "-5" },
  ]);
  expect(JSON.parse(encoded("jsonl", fields))).toMatchObject({ model, temperature_celsius: -5 });
});

it("leaves an absent reading empty, and keeps a zero", () => {
  const fields = { utilization: 0, fanRatio: Number.NaN };
  expect(rowsOf(encoded("csv", fields))).toMatchObject([
    { utilization: "0", power_watts: "", fan_ratio: "", throttled_power_cap: "", demo: "false", version: "1" },
  ]);
  expect(JSON.parse(encoded("jsonl", fields))).toMatchObject({ utilization: 0, power_watts: null, fan_ratio: null });
});

describe.concurrent("rows from the command line", () => {
  it("exports the released recording, labelled as a demo", async () => {
    const { code, stdout, stderr } = await run(["export", RELEASED, "--format", "csv"]);
    expect([code, stderr]).toEqual([0, ""]);
    expect(rowsOf(stdout).map(({ demo }) => demo)).toEqual(Array(65 * 4).fill("true"));
  });

  it("exports what is left of a cut recording, and warns", async () => {
    const file = recordingOf([0, 1000, 2000].map((at) => aSnapshot({ at, devices: [aDevice()] })));
    truncateSync(file, readFileSync(file).length - 3);
    const { code, stdout, stderr } = await run(["export", file]);
    expect([code, rowsOf(stdout).map((row) => row.elapsed_seconds)]).toEqual([0, ["0", "1"]]);
    expect(stderr).toContain("cut short after 2 whole snapshots");
  });

  it("prints nothing for a file that is no recording", async () => {
    const file = join(scratch(), "notes.rec");
    writeFileSync(file, "notes");
    const stderr = expect.stringContaining("it is no accelens recording");
    expect(await run(["export", file])).toMatchObject({ code: 1, stdout: "", stderr });
  });

  it.each([
    ["head -n 1 | wc -l", "1\n"],
    ["(sleep 2; wc -l)", "260\n"],
  ])("writes into the pipe %s", async (reader, stdout) => {
    const command = [process.execPath, MAIN, "export", RELEASED, "--format", "jsonl"];
    const shell = start("bash", ["-o", "pipefail", "-c", `"$@" | ${reader}`, "bash", ...command], {
      env: environment(),
    });
    expect(await shell.exited).toMatchObject({ code: 0, stdout, stderr: "" });
  });

  it("records rows quietly, and prints those of one snapshot", async () => {
    const file = join(scratch(), "gpus.csv");
    const recorded = await run(["record", file, ...DEMO, "--duration", "100ms", "--format", "csv"]);
    expect(recorded).toMatchObject({ code: 0, stdout: "", stderr: "" });
    expect(rowsOf(readFileSync(file, "utf8"))[2]).toMatchObject({ device: "gpu0", demo: "true" });
    const { stdout } = await run(["snapshot", ...DEMO, "--format", "csv"]);
    expect(rowsOf(stdout).map(({ device }) => device)).toEqual(["gpu0", "gpu1"]);
  });

  it("keeps x.csv binary without --format, and warns", async () => {
    const file = join(scratch(), "x.csv");
    expect((await run(["record", file, ...DEMO, "--duration", "100ms"])).stderr).toContain("pass --format csv");
    expect(readFileSync(file, "latin1")).toMatch(/^accelens-recording 1\n/);
  });
});
