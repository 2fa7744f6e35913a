import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { writeClearNote } from "../../../../agent/sources/state/files.ts";
import { ROOT } from "../../../support/processes.ts";
import { nodeFiles, xidText } from "../../../support/sick-node.ts";
import { agentOn, findingsOf, gpus, verdictOf } from "./rig.ts";

const recovery = (from: number, to: number) =>
  xidText(1, 154, `GPU recovery action changed from 0x${from} (A) to 0x${to} (B)`);
const nvlink5 = (word: string) => xidText(1, 145, `RLW_REMAP  ${word}   XC0 i0 Link -1 (0x1 0x0)`);
const sxid = (code: number, word: string) => `nvidia-nvswitch0: SXid (PCI:0000:05:00.0): ${code}, ${word}, Link 3`;
const withEvents = (xidErrors: Record<string, number>) => gpus(2, {}, { 1: { counters: { xidErrors } } });

it.each([
  [[xidText(1, 79)], "drain reboot: xid_fatal gpu1"],
  [[xidText(1, 109)], "drain reset_gpu: xid_fatal gpu1"],
  [[xidText(0, 48), xidText(1, 54)], "drain service: xid_fatal gpu1, xid_fatal gpu0"],
  [[xidText(5, 119)], "drain reset_gpu: xid_fatal 0000:1d:00.0"],
  [[13, 31, 43, 45, 63, 94, 163, 999].map((xid) => xidText(1, xid)), "ok"],
  [[xidText(1, 45, "Ch 00000001 caused by previous Xid 79")], "ok"],
  [[nvlink5("Fatal")], "drain reset_gpu: xid_fatal gpu1"],
  [[nvlink5("Nonfatal")], "ok"],
  [[recovery(0, 2)], "drain reboot: recovery_required gpu1"],
  [[recovery(0, 3)], "ok"],
  [[xidText(1, 48), recovery(0, 1), recovery(1, 0)], "ok"],
  [[recovery(0, 1), recovery(1, 0), xidText(1, 48)], "drain reset_gpu: xid_fatal gpu1"],
  [[xidText(1, 48), recovery(0, 3), recovery(3, 0)], "drain reset_gpu: xid_fatal gpu1"],
  [[sxid(20034, "Fatal")], "drain reboot: sxid_fatal 0000:05:00.0"],
  [[sxid(12028, "Non-fatal")], "ok"],
  [[sxid(23001, "Non-fatal")], "drain reboot: sxid_fatal 0000:05:00.0"],
])("a log with %j gives %s", async (lines, verdict) => {
  const node = nodeFiles();
  node.say(...lines);
  expect(verdictOf(await (await agentOn(node)).round(gpus(2)))).toBe(verdict);
});

describe("an XID counts once", () => {
  it("as an event and a line, in either order, and again when it comes again", async () => {
    const node = nodeFiles();
    const agent = await agentOn(node);
    const counts = async (events: number) =>
      (await agent.round(withEvents({ 48: events }))).devices[1].counters.xidErrors;
    expect(await counts(1)).toEqual({ 48: 1 });
    node.say(xidText(1, 48));
    expect(await counts(1)).toEqual({ 48: 1 });
    node.say(xidText(1, 48), xidText(1, 48));
    expect(await counts(1)).toEqual({ 48: 3 });
    expect(await counts(3)).toEqual({ 48: 3 });
  });

  it("across a restart, while a line from the time between is new", async () => {
    const node = nodeFiles();
    node.say(xidText(1, 119), xidText(1, 119));
    await (await agentOn(node)).round(gpus(2));
    node.say(xidText(1, 119));
    expect((await (await agentOn(node)).round(gpus(2))).devices[1].counters.xidErrors).toEqual({ 119: 3 });
  });
});

it("an application's XID names its workload, though the process has ended, and is shown for an hour", async () => {
  const node = nodeFiles();
  const agent = await agentOn(node);
  const processes = [70, 71].map((pid) => ({ pid, name: `job${pid}` }));
  await agent.round(gpus(1, { processes }));
  node.say(xidText(0, 31, "pid=71, name=python, Ch 00000008, MMU Fault"));
  const snapshot = await agent.round(gpus(1, { processes: processes.slice(0, 1) }));
  expect(snapshot.findings).toMatchObject([{ summary: "XID 31 on gpu0 hit workload job71 (python, PID 71)." }]);
  expect(verdictOf(snapshot)).toBe("ok");
  const restarted = await (await agentOn(node)).round(gpus(1));
  expect(restarted.findings).toMatchObject([{ summary: snapshot.findings[0].summary }]);
  agent.clock.advance(3_600_000);
  expect(findingsOf(await agent.round(gpus(1)))).toEqual([]);
});

it("does not blame an XID without a process on the victim of the one before", async () => {
  const node = nodeFiles();
  const agent = await agentOn(node);
  node.say(xidText(0, 31, "pid=71, name=python, MMU Fault"));
  await agent.round(gpus(1));
  node.say(xidText(0, 31, "MMU Fault"));
  expect((await agent.round(gpus(1))).findings).toMatchObject([{ summary: "XID 31 on gpu0 hit a program." }]);
});

describe("a drain", () => {
  const DRAIN = "drain reset_gpu: xid_fatal gpu1";
  async function faulted() {
    const node = nodeFiles();
    const agent = await agentOn(node);
    node.say(xidText(1, 119));
    expect(verdictOf(await agent.round(gpus(2)))).toBe(DRAIN);
    return { node, agent };
  }

  it("outlasts a week, a hang and return, and a driver that asks for nothing", async () => {
    const { agent } = await faulted();
    agent.clock.advance(7 * 86_400_000);
    await agent.round(gpus(2, {}, { 1: { up: false } }));
    expect(verdictOf(await agent.round(gpus(2, { recoveryAction: "none" })))).toBe(DRAIN);
  });

  it("outlasts a restart with an overwritten log and no driver, and keeps its name and time", async () => {
    const { node, agent } = await faulted();
    const before = (await agent.round(gpus(2))).health!.reasons;
    node.write("kmsg", "");
    expect((await (await agentOn(node)).round([])).health!.reasons).toEqual(before);
  });

  it("ends with a reboot, also where a file keeps the lines of the last boot", async () => {
    const { node } = await faulted();
    const lines = readFileSync(node.log);
    node.reboot();
    node.write("kmsg", lines);
    expect(verdictOf(await (await agentOn(node)).round(gpus(2)))).toBe("ok");
  });

  it("ends with a note of repair, for good, until the XID comes again", async () => {
    const { node, agent } = await faulted();
    await writeClearNote(node.state);
    expect(verdictOf(await agent.round(gpus(2)))).toBe("ok");
    expect(verdictOf(await (await agentOn(node)).round(gpus(2)))).toBe("ok");
    node.say(xidText(1, 119));
    expect(verdictOf(await (await agentOn(node)).round(gpus(2)))).toBe(DRAIN);
    expect(verdictOf(await (await agentOn(node)).round(gpus(2)))).toBe(DRAIN);
  });

  it("ends when the driver withdraws its call for a reset, even while no agent runs", async () => {
    const { node, agent } = await faulted();
    const asked = await agent.round(gpus(2, {}, { 1: { recoveryAction: "reset_gpu" } }));
    expect(verdictOf(asked)).toBe(`${DRAIN}, recovery_required gpu1`);
    expect(verdictOf(await (await agentOn(node)).round(gpus(2, { recoveryAction: "none" })))).toBe("ok");
  });

  it("holds while the driver asks for a reset, though the log ends with an older withdrawal", async () => {
    const node = nodeFiles();
    node.say(recovery(0, 1), recovery(1, 0));
    const snapshot = await (await agentOn(node)).round(gpus(2, {}, { 1: { recoveryAction: "reset_gpu" } }));
    expect(verdictOf(snapshot)).toBe("drain reset_gpu: recovery_required gpu1");
  });

  it("comes back when a repaired GPU falls off the bus again, in the other of its two forms", async () => {
    const node = nodeFiles();
    const agent = await agentOn(node);
    node.say(xidText(1, 79));
    await agent.round(gpus(2));
    await writeClearNote(node.state);
    expect(verdictOf(await agent.round(gpus(2)))).toBe("ok");
    node.say("NVRM: GPU 0000:19:00.0: GPU has fallen off the bus.");
    expect(verdictOf(await agent.round(gpus(2)))).toBe("drain reboot: xid_fatal gpu1");
  });

  it("for a GPU that fell off the bus ends when it is back", async () => {
    const node = nodeFiles();
    const agent = await agentOn(node);
    node.say(xidText(1, 79));
    const lost = await agent.round(gpus(2, {}, { 1: { up: false } }));
    expect(verdictOf(lost)).toBe("drain reboot: device_down gpu1, xid_fatal gpu1");
    expect(verdictOf(await agent.round(gpus(2)))).toBe("ok");
  });
});

describe("blind spots", () => {
  it.each([{ "no-kernel-log": "true" }, { "kernel-log": "/no/such/file" }])(
    "with %j it is ok, and says so",
    async (flags) => {
      const { health } = await (await agentOn(nodeFiles(), { flags })).round(gpus(1));
      expect(health).toMatchObject({ verdict: "ok", blindSpots: [{ source: "kernel-log" }] });
    },
  );

  it.each([
    ['{"version":1,"errors":[{"ki', "it is not JSON"],
    ['{"version":1,"mostDevices":{},"errors":[7]}', "its field errors is missing or wrong"],
    ['{"version":2}', "it has version 2, from a newer accelens"],
  ])("the damaged state %s is named and kept, and a new one is stored", async (text, cause) => {
    const node = nodeFiles();
    node.write("state/health.json", text);
    const { health } = await (await agentOn(node)).round(withEvents({ 48: 1 }));
    expect(health!.blindSpots).toMatchObject([{ source: "state", summary: expect.stringContaining(cause) }]);
    const kept = readdirSync(node.state).filter((name) => name !== "health.json");
    expect(kept.map((name) => readFileSync(join(node.state, name), "utf8"))).toEqual([text]);
    expect(verdictOf(await (await agentOn(node)).round(gpus(2)))).toBe("drain reset_gpu: xid_fatal gpu1");
  });

  it("a state folder that cannot be written costs no verdict", async () => {
    const node = nodeFiles();
    node.write("state", "a file in the folder's place");
    const agent = await agentOn(node);
    await agent.round(withEvents({ 48: 1 }));
    const { health } = await agent.round(withEvents({ 48: 1 }));
    expect(health).toMatchObject({
      verdict: "drain",
      blindSpots: [{ summary: expect.stringContaining("cannot write") }],
    });
  });
});

const SAMPLES = join(ROOT, "../shared/samples/health");

describe.skipIf(!existsSync(SAMPLES))("the logs of real nodes", () => {
  it.each([
    ["kmsg-no-xid.log", "none", {}],
    ["dmesg-xid-119.log", "reset_gpu", { "0000:9b:00.0": { 119: 5 } }],
    [
      "dmesg-xid-79-sxid.excerpt.log",
      "reboot",
      { "0000:91:00.0": { 79: 1 }, "0000:05:00.0": 2, "0000:06:00.0": 1, "0000:07:00.0": 1 },
    ],
    [
      "dmesg-xid-149-154.excerpt.log",
      "reset_gpu",
      {
        "0008:01:00.0": { 149: 2, 154: 1 },
        "0009:01:00.0": { 149: 3, 154: 1 },
        "0018:01:00.0": { 154: 1 },
        "0019:01:00.0": { 154: 1 },
      },
    ],
  ])("%s asks for %s", async (file, action, counts) => {
    const agent = await agentOn(nodeFiles(), { flags: { "kernel-log": join(SAMPLES, file) } });
    const { health, unlistedDevices = [], switchErrors = [] } = await agent.round(gpus(1));
    expect(health).toMatchObject({ action, blindSpots: [] });
    const found = [
      ...unlistedDevices.map(({ device, xidErrors }) => [device, xidErrors]),
      ...switchErrors.map(({ pciBusId, count }) => [pciBusId, count]),
    ];
    expect(Object.fromEntries(found)).toEqual(counts);
  });

  it("the ports of an H100 host are healthy, whatever their counters' past", async () => {
    const node = nodeFiles();
    for (const line of readFileSync(join(SAMPLES, "infiniband-h100.txt"), "utf8").trim().split("\n")) {
      const colon = line.indexOf(":");
      node.write(`sys/class/infiniband/${line.slice(0, colon)}`, `${line.slice(colon + 1)}\n`);
    }
    const snapshot = await (await agentOn(node)).round(gpus(8));
    expect([verdictOf(snapshot), snapshot.findings, snapshot.networkPorts!.length]).toEqual(["ok", [], 9]);
    expect(snapshot.networkPorts![0]).toMatchObject({ rateBytesPerSecond: 50e9, receivedBytes: 4 * 230539874932483 });
  });
});
