import { expect, it } from "vitest";
import { readStat } from "../../../../agent/access/procfs/stat.ts";
import { LocalProcesses } from "../../../../apps/top/feeds/local-processes.ts";
import { feedOf } from "../../../../scripts/pictures/demo-node.ts";
import { aDevice, aSnapshot } from "../../../support/builders.ts";
import { eventually, start } from "../../../support/processes.ts";
import { nodeOf, viewOf } from "../../../support/top.ts";
import { busyNode } from "../busy-node.ts";

const DOWN = "\x1b[B";
const RIGHT = "\x1b[C";
const ESCAPE = "\x1b";

/** A local `top` on its Workloads tab, whose one row is a real process with a secret among its arguments. */
function localTop({ readOnly = false, matched = true } = {}) {
  const job = start(process.execPath, ["-e", "setTimeout(() => {}, 600000)", "--", "--token=hunter2"]);
  const snapshot = aSnapshot({
    devices: [aDevice({ processes: [{ pid: job.pid, name: "node", program: "job.js", memoryBytes: 1 }] })],
  });
  const processes = new LocalProcesses({ procRoot: "/proc", readOnly });
  const identity = { pid: job.pid, name: "node", startTime: readStat("/proc", job.pid)!.startTime, ancestors: [] };
  processes.remember(snapshot, matched ? [identity] : []);
  const view = viewOf({ ...feedOf(nodeOf([snapshot])), processes }).press("6");
  const shows = (text: string) => eventually(() => expect(view.screen()).toContain(text));
  return { job, view, shows };
}

it.each([
  ["Enter", "\r"],
  ["n", "n"],
  ["Escape", ESCAPE],
  ["Enter after a pasted y", "\x1b[200~y\x1b[201~\r"],
])("takes %s for No", async (_name, keys) => {
  const { job, view, shows } = localTop();
  view.press("x\r");
  await shows("Send SIGTERM to this process? This cannot be undone.");
  view.press(keys);
  await shows("No signal was sent");
  expect((await job.stop("SIGKILL")).signal).toBe("SIGKILL");
});

it.each(["y", `${RIGHT}\r`])("sends the chosen signal after %j, and offers SIGTERM again next time", async (keys) => {
  const { job, view, shows } = localTop();
  view.press(`x${DOWN}${DOWN}\r`);
  await shows(`PID ${job.pid} job.js on gpu0`);
  view.press(keys);
  await shows(`Sent SIGHUP to PID ${job.pid}`);
  expect((await job.exited).signal).toBe("SIGHUP");
  view.press("x").screen();
  expect(view.state.lists.get("signals")?.cursor).toBe(0);
});

it("names a device whose processes could not be read, although other devices have rows", () => {
  const devices = [aDevice({ processes: [{ pid: 1, name: "train" }] }), aDevice({ index: 1, processes: undefined })];
  expect(
    viewOf([aSnapshot({ devices })])
      .press("6")
      .screen(),
  ).toMatch(/could not be read on gpu1.*train/s);
});

it("refuses a driver's PID that the agent could not match", () => {
  expect(localTop({ matched: false }).view.press("x").screen()).toContain("cannot be matched with a process here");
});

it("has no key to end a process when read-only, or when the node is not this machine", () => {
  expect(localTop().view.screen()).toContain("x end");
  expect(localTop({ readOnly: true }).view.press("xK").screen()).not.toMatch(/x end|SIGTERM/);
  expect(viewOf([busyNode()]).press("6xKa").screen()).not.toMatch(/x end|SIGTERM|arguments|Command line/);
});

it("shows the command line only on request, and copies it nowhere", async () => {
  const { view, shows } = localTop({ readOnly: true });
  expect(view.screen()).not.toContain("hunter2");
  view.press("a");
  await shows("--token=hunter2");
  view.press(ESCAPE).press("bcmchctci");
  expect(view.delivered).toHaveLength(5);
  expect(view.screen() + JSON.stringify(view.delivered)).not.toContain("hunter2");
});
