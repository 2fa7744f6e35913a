import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Recording } from "../../../toolkit/clients/recording/reader.ts";
import { environment, launch, MAIN, run } from "../../support/command.ts";
import { eventually, scratch, start } from "../../support/processes.ts";

const DEMO = ["--demo", "-i", "100ms"];
const newFile = () => join(scratch(), "demo.rec");

describe.concurrent("record", () => {
  it("ends after --duration, with a file that top plays", async () => {
    const file = newFile();
    expect(await run(["record", file, ...DEMO, "--duration", "300ms"])).toMatchObject({ code: 0, stdout: "" });
    const recording = new Recording(file);
    expect(recording.elapsed(recording.length - 1)).toBeGreaterThanOrEqual(300);
    expect(recording.elapsed(recording.length - 2)).toBeLessThan(300);
    const played = await run(["top", "--replay", file, "--once"]);
    expect(played).toMatchObject({ code: 0, stderr: "", stdout: expect.stringMatching(/DEMO +REPLAY.*gpu1/s) });
  });

  it.each([
    ["SIGINT", 0],
    ["SIGKILL", null],
  ] as const)("leaves a readable file after %s", async (signal, code) => {
    const file = newFile();
    const recorder = launch(["record", file, ...DEMO]);
    await eventually(() => expect(new Recording(file).length).toBeGreaterThan(2));
    expect((await recorder.stop(signal)).code).toBe(code);
    expect(new Recording(file).snapshot(2)?.devices).toHaveLength(2);
  });

  it("says what it kept when the file can grow no more", async () => {
    const file = newFile();
    const limited = ["-c", 'ulimit -f 16; exec "$@"', "bash", process.execPath, MAIN, "record", file, ...DEMO];
    const { code, stderr } = await start("bash", limited, { env: environment() }).exited;
    const kept = Number(/cannot write .*EFBIG.*it holds (\d+) whole snapshots/.exec(stderr)?.[1]);
    expect([code, statSync(file).size, new Recording(file).length]).toEqual([1, 16_384, kept]);
  });

  it("replaces a file only when told to", async () => {
    const file = newFile();
    writeFileSync(file, "precious");
    const args = ["record", file, ...DEMO, "--duration", "100ms"];
    expect(await run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining("pass --overwrite") });
    expect(readFileSync(file, "utf8")).toBe("precious");
    expect((await run([...args, "--overwrite"])).code).toBe(0);
    expect(new Recording(file).damage).toBeUndefined();
  });
});
