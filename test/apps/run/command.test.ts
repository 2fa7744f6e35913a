import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Recording } from "../../../toolkit/clients/recording/reader.ts";
import { simulateNvml } from "../../simulators/nvml/index.ts";
import { environment, launch, MAIN, run } from "../../support/command.ts";
import { eventually, scratch, start } from "../../support/processes.ts";

const RUN = ["run", "--demo", "--"];

/** A shell line in which "$@" is `accelens run --`. */
function inShell(line: string, cwd = scratch()) {
  return start("bash", ["-c", line, "bash", process.execPath, MAIN, ...RUN], { env: environment(), cwd }).exited;
}

describe.concurrent("run leaves the command as it is", () => {
  it("in a pipeline, with its input, further descriptors, arguments and exit status", async () => {
    const command = `sh -c 'tr a-z A-Z; echo "$1" >&3; exit 7' sh --summary`;
    const { stdout, stderr } = await inShell(
      `echo abc | "$@" ${command} 3>third | cat; echo \${PIPESTATUS[1]}; cat third`,
    );
    expect(stdout).toBe("ABC\n7\n--summary\n");
    expect(stderr).toContain("sh failed with status 7");
  });

  it("with descriptors that share a pipe or lead to /dev/null", async () => {
    const command = "sh -c 'echo a >&3 && echo b >&4 && echo c >&5 && echo d'";
    expect((await inShell(`"$@" ${command} 3>&1 4>&1 5>/dev/null | cat`)).stdout).toBe("a\nb\nd\n");
  });

  it("when a real-time signal ends it, which Node takes for a success", async () => {
    const stderr = expect.stringContaining("was ended by signal 37");
    expect(await run([...RUN, "sh", "-c", "kill -37 $$"])).toMatchObject({ code: 128 + 37, stderr });
  });

  it("when its reader goes away", async () => {
    expect((await inShell(`"$@" yes | head -1; echo \${PIPESTATUS[0]}`)).stdout).toBe("y\n141\n");
  });

  it.each([
    ["TERM", { signal: "SIGTERM" }],
    ["KILL", { code: 137 }],
  ])("when SIG%s ends it", async (signal, ending) => {
    const stderr = expect.stringContaining(`was ended by SIG${signal}`);
    expect(await run([...RUN, "sh", "-c", `kill -${signal} $$`])).toMatchObject({ ...ending, stderr });
  });

  it("with each signal once, whether it went to the group, as Ctrl-C does, or to accelens alone", async () => {
    const script = `process.on("SIGINT", () => console.log("INT")).on("SIGTERM", () => process.exit(5));
      setInterval(() => {}, 1000); console.log("ready");`;
    const job = start(process.execPath, [MAIN, ...RUN, process.execPath, "-e", script], {
      env: environment(),
      detached: true,
    });
    await eventually(() => expect(job.output.stdout).toBe("ready\n"));
    job.child.kill("SIGINT");
    await eventually(() => expect(job.output.stdout).toBe("ready\nINT\n"));
    process.kill(-job.pid, "SIGINT");
    await eventually(() => expect(job.output.stdout).toBe("ready\nINT\nINT\n"));
    // Signals are passed on in order, so a second copy of the last would come before this one.
    expect(await job.stop("SIGTERM")).toMatchObject({ code: 5, stdout: "ready\nINT\nINT\n" });
  });

  it("when the driver's library is broken and the summary's folder has gone", async () => {
    const folder = scratch();
    const library = join(folder, "libnvidia-ml.so.1");
    writeFileSync(library, "not a library");
    const args = ["run", "--nvml-library", library, "--summary", join(folder, "run.json"), "--", "rm", "-r", folder];
    expect(await run(args)).toMatchObject({ code: 0, stderr: expect.stringMatching(/rm finished.*cannot write/s) });
  });
});

describe.concurrent("run starts nothing", () => {
  it("and answers as a shell does, for a command that is missing or cannot be run", async () => {
    const { stdout, stderr } = await inShell('"$@" no-such-command; echo $?; touch plain; "$@" ./plain; echo $?');
    expect(stdout).toBe("127\n126\n");
    expect(stderr).toMatch(/no-such-command: command not found\n.*plain: permission denied\n$/);
  });

  it.each([
    [["--summary", "missing/run.json", "--", "touch", "started"], "cannot write missing/run.json"],
    [["--record", "old.rec", "--", "touch", "started"], "pass --overwrite"],
    [["touch", "started", "-i", "1s"], "put -- before the command"],
  ])("for %j", async (args, message) => {
    const cwd = scratch();
    writeFileSync(join(cwd, "old.rec"), "precious");
    expect(await run(["run", ...args], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(readdirSync(cwd)).toEqual(["old.rec"]);
  });
});

it("charges a job for a child and for a process whose parent is gone, and writes no argument to a file", async () => {
  const cwd = scratch();
  const neighbour = { pid: process.pid, memoryMiB: 30_000, smPercent: 30 };
  const driver = simulateNvml(["h100"]);
  driver.set(0, { processes: [neighbour], powerWatts: 200 });
  const waiter = "sh -c 'echo $$; while [ ! -e done ]; do sleep 0.2; done'";
  const files = ["--summary", "run.json", "--html", "run.html", "--record", "run.rec"];
  const script = `(setsid ${waiter} &); env -i ${waiter}; exit 0`;
  const job = launch(["run", "--no-dcgm", ...driver.args, ...files, "--", "sh", "-c", script, "hunter2"], { cwd });
  await eventually(() => expect(job.output.stdout).toMatch(/^\d+\n\d+\n$/));
  const own = job.output.stdout
    .trim()
    .split("\n")
    .map((pid) => ({ pid: Number(pid), memoryMiB: 1024, smPercent: 30 }));
  driver.set(0, { processes: [neighbour, ...own], powerWatts: 600, utilizationPercent: 90 });
  const recorded = () => {
    const recording = new Recording(join(cwd, "run.rec"));
    return Array.from({ length: recording.length }, (_, index) => recording.snapshot(index)!);
  };
  try {
    await eventually(() =>
      expect(recorded().filter(({ devices }) => devices[0]?.processes?.length === 3).length).toBeGreaterThan(30),
    );
  } finally {
    writeFileSync(join(cwd, "done"), "");
  }
  expect((await job.exited).code).toBe(0);

  const summary = JSON.parse(readFileSync(join(cwd, "run.json"), "utf8"));
  expect(summary).toMatchObject({ version: 1, exitCode: 0, peakMemoryBytes: 2 ** 31, devices: [{ device: "gpu0" }] });
  // Two thirds of 600 W. The margin is for a busy test machine; the benchmark holds the figure to 3%.
  expect(summary.energyJoules / summary.devices[0].seconds / 400).toBeCloseTo(1, 0);
  const page = readFileSync(join(cwd, "run.html"), "utf8");
  expect(page).toContain("<svg");
  expect(JSON.stringify([summary, page, recorded()])).not.toContain("hunter2");
});
