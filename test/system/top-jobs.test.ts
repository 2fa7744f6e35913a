import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { simulateNvml } from "../simulators/nvml/index.ts";
import { eventually, scratch, start } from "../support/processes.ts";
import { ACCELENS, inTmux } from "../support/tmux.ts";
import { lacks, tool } from "../support/tools.ts";

const SCRIPTS = ["train.py", "evaluate.py", "embed.py", "stray.py"];

/** Four real Python processes, which the simulated driver lists on one GPU, the first with the most memory. */
async function fourJobs() {
  const folder = scratch();
  const jobs = SCRIPTS.map((script) => {
    writeFileSync(join(folder, script), 'import time\nprint("ready", flush=True)\ntime.sleep(600)\n');
    return start(tool("python3"), [join(folder, script), "--token", "hunter2"], { detached: true });
  });
  await eventually(() => expect(jobs.map(({ output }) => output.stdout)).toEqual(SCRIPTS.map(() => "ready\n")));
  const driver = simulateNvml(["h100"]);
  driver.set(0, { processes: jobs.map(({ pid }, index) => ({ pid, memoryMiB: 8192 - 1024 * index, smPercent: 20 })) });
  return { jobs, top: `${ACCELENS} top --tab workloads --no-dcgm ${driver.args.join(" ")}` };
}

describe.skipIf(lacks("tmux", "python3")).concurrent("top and the jobs of this machine", () => {
  it("ends one of four Python jobs by key, and writes its secret to no file", async () => {
    const { jobs, top } = await fourJobs();
    const stray = jobs[3];
    await inTmux(`${top} --audit-log audit.jsonl`, { columns: 80, rows: 24 }, async (pane) => {
      const rows = jobs.map(
        ({ pid }, index) => `■ ${SCRIPTS[index]} +gpu0 +${pid} .* ${userInfo().username.slice(0, 4)}.*`,
      );
      await pane.shows(new RegExp(`USER +AGE +CPU +RAM\\n${rows.join("\n")}`));
      await pane.keys("End", "a");
      await pane.shows("hunter2");
      await pane.keys("Enter", "x", "Enter");
      await pane.shows(new RegExp(`Send SIGTERM.*PID ${stray.pid} .*\\[No\\]`, "s"));
      await pane.keys("y");
      expect((await stray.exited).signal).toBe("SIGTERM");
      await pane.keys("B");
      const files = await eventually(() => {
        const names = readdirSync(pane.folder).filter((name) => /\.(md|jsonl)$/.test(name));
        const texts = names.sort().map((name) => readFileSync(join(pane.folder, name), "utf8"));
        expect(texts.join()).toMatch(/# accelens report.*"event":"started".*"event":"applied"/s);
        return texts;
      });
      expect(files.join()).not.toContain("hunter2");
    });
    for (const job of jobs.slice(0, 3)) expect((await job.stop("SIGKILL")).signal).toBe("SIGKILL");
  });

  it("offers no key to end one with --read-only, and no key at all in the demo", async () => {
    const { top } = await fourJobs();
    await inTmux(`${top} --read-only; ${ACCELENS} top --tab workloads --demo`, { columns: 160 }, async (pane) => {
      expect(await pane.shows("a arguments")).not.toContain("x end");
      await pane.keys("q");
      expect(await pane.shows(/DEMO.*Enter history/s)).not.toMatch(/x end|a arguments/);
    });
  });
});
