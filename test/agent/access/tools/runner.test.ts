import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { ToolRunner } from "../../../../agent/access/tools/runner.ts";
import { fakeTool } from "../../../simulators/npu/tool.ts";
import { descendantsOf, eventually, isRunning } from "../../../support/processes.ts";

const PATIENT = { deadlineMs: 60_000 };
let runner: ToolRunner;
beforeEach(() => {
  runner = new ToolRunner();
});
afterEach(() => runner.close());

describe("the tool runner", () => {
  it("passes arguments as they are, and keeps the two outputs apart", async () => {
    const script = 'printf %s "$1"; echo oops >&2';
    expect(await runner.run("/bin/sh", ["-c", script, "sh", "$(id) *"], PATIENT)).toEqual({
      stdout: "$(id) *",
      stderr: "oops\n",
    });
  });

  it("gives up at the deadline", async () => {
    const { failure } = await runner.run("/bin/sh", ["-c", "sleep 300"], { deadlineMs: 100 });
    expect(failure).toEqual({ kind: "hung", detail: "timed out, with no answer within 0.1 s" });
  });

  it("caps standard error too", async () => {
    expect((await runner.run("/bin/sh", ["-c", "yes >&2"], PATIENT)).failure?.detail).toContain("1 MiB");
  });

  it("ends what a tool leaves behind, without waiting for it", async () => {
    const { stdout, failure } = await runner.run("/bin/sh", ["-c", "sleep 300 & echo $!"], PATIENT);
    expect(failure).toBeUndefined();
    await eventually(() => expect(isRunning(Number(stdout))).toBe(false));
  });

  it("does not wait for a daemon that holds a tool's output open", async () => {
    const script =
      'child = child_process.spawn("sleep", ["300"], { detached: true, stdio: "inherit" }); child.unref(); String(child.pid)';
    const { stdout, failure } = await runner.run(process.execPath, ["-p", script], PATIENT);
    process.kill(Number(stdout), "SIGKILL");
    expect(failure).toBeUndefined();
  });

  it("starts nothing beside a process that has not gone, and ends everything when it is closed", async () => {
    const before = descendantsOf(process.pid);
    const tool = fakeTool("tool", {});
    tool.fault("hang");
    const first = runner.run(tool.path, [], PATIENT);
    await eventually(() => expect(tool.children()).toHaveLength(1));
    expect((await runner.run(tool.path, [], PATIENT)).failure?.detail).toContain("was not started");
    const started = descendantsOf(process.pid).filter((pid) => !before.includes(pid));
    expect(started).toContain(tool.children()[0]);
    await runner.close();
    await first;
    await eventually(() => expect(started.filter(isRunning)).toEqual([]));
    expect((await runner.run(tool.path, [], PATIENT)).failure?.detail).toContain("stopping");
    expect(tool.calls()).toHaveLength(1);
  });
});
