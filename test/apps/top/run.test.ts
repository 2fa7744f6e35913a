import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { launch, run, serve } from "../../support/command.ts";
import { eventually, freePort, scratch } from "../../support/processes.ts";
import { recordingOf, smSnapshots } from "../../support/top.ts";

const env = { LC_ALL: "C.UTF-8", TERM: "xterm-256color", COLUMNS: "100", LINES: "30" };

describe.concurrent("top without a terminal", () => {
  it("prints one plain frame of a tab at COLUMNS by LINES", async () => {
    const { code, stdout, stderr } = await run(["top", "--demo", "--once", "--tab", "Engines"], { env });
    const lines = stdout.slice(0, -1).split("\n");
    expect([code, stderr, lines.length, Math.max(...lines.map((line) => line.length))]).toEqual([0, "", 30, 100]);
    expect(stdout).toMatch(/DEMO.*gpu0 Demo GPU.*\[5 Engines\].*vllm.*tokens\/s \d/s);
    expect(stdout).not.toContain("\x1b");
  });

  it("prints frames into a pipe, and ends quietly when that is closed", async () => {
    const top = launch(["top", "--demo", "-i", "100ms"], { env });
    await eventually(() => expect(top.output.stdout.split("[1 All]").length).toBeGreaterThan(3));
    top.child.stdout!.destroy();
    expect(await top.exited).toMatchObject({ code: 0, stderr: "", stdout: expect.not.stringContaining("\x1b") });
  });

  it("prints every frame of a recording, and says that its end is missing", async () => {
    const file = recordingOf(smSnapshots([0.1, 0.2, 0.3]));
    appendFileSync(file, "D\0\0");
    const { code, stdout, stderr } = await run(["top", "--replay", file], { env });
    expect([code, ...stdout.match(/SM \d+%/g)!]).toEqual([0, "SM 10%", "SM 20%", "SM 30%"]);
    expect(stderr).toBe(`accelens: ${file}: it was cut short after 3 whole snapshots\n`);
  });

  it("reads running agents, and fails only when none answers", async () => {
    const agent = await serve(["--demo", "3"]);
    const nobody = `127.0.0.1:${await freePort()}`;
    const fleet = await run(["top", "--once", "--from", agent.url, "--from", nobody], { env });
    expect(fleet).toMatchObject({ code: 0, stdout: expect.stringMatching(/2 nodes, 1 unreachable +\d\/3 busy/) });
    const lone = await run(["top", "--once", "--from", nobody], { env });
    expect(lone).toMatchObject({ code: 1, stderr: `accelens: ${nobody}: unreachable: connection refused\n` });
    await agent.stop();
  });

  it("prints every node of a file of addresses, however few lines the screen has", async () => {
    const agent = await serve(["--demo"]);
    const file = join(scratch(), "nodes.txt");
    const missing = Array.from({ length: 60 }, (_, index) => `${agent.url}/n${index}`);
    writeFileSync(file, [agent.url, ...missing].join("\n"));
    const { code, stdout } = await run(["top", "--once", "--from-file", file], { env });
    expect([code, stdout.match(/^✗ /gm)?.length]).toEqual([0, 60]);
    expect(stdout.trimEnd().split("\n").at(-1)).toContain("DEMO");
    await agent.stop();
  });

  it.each([
    [["--tab", "nope"], 2, "--tab accepts one of all, compute"],
    [["--demo", "--replay", "a.rec"], 2, "--replay and --demo each choose"],
    [["--replay", "/no/such.rec"], 1, "cannot play /no/such.rec: there is no such file"],
  ])("refuses %j", async (args, code, message) => {
    expect(await run(["top", ...args])).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(message) });
  });
});
