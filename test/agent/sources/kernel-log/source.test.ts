import { appendFileSync, renameSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { noFacts, type SourceResult } from "../../../../agent/model/source.ts";
import { deviceInput, type LogInput, openLog } from "../../../../agent/sources/kernel-log/input.ts";
import { kernelLogSource } from "../../../../agent/sources/kernel-log/source.ts";
import { fakeClock } from "../../../support/builders.ts";
import { eventually } from "../../../support/processes.ts";
import { type NodeFiles, nodeFiles, xidText } from "../../../support/sick-node.ts";

function reader(node: NodeFiles, open?: () => LogInput) {
  const source = kernelLogSource({ file: node.log, isDefault: false, procRoot: node.proc, clock: fakeClock(), open });
  onTestFinished(() => source.close!());
  function sample() {
    let result = source.sample(noFacts()) as SourceResult;
    while (result.warming) result = source.sample(noFacts()) as SourceResult;
    return result;
  }
  const errors = () => sample().facts!.kernelLog![0].errors;
  const counts = () => errors().map(({ address, code, count }) => `${address} ${code} x${count}`);
  /** A turn of reading is limited in time, so on a loaded machine it can take several. */
  const finds = (expected: string[]) => eventually(() => expect(counts()).toEqual(expected), 10_000);
  return { sample, errors, counts, finds };
}

function countsIn(text: string | Buffer) {
  const node = nodeFiles();
  node.write("kmsg", text);
  return reader(node).counts();
}

const LOST = ["0000:18:00.0 79 x1"];
const LOAD_REPORT = ["NVRM: The NVIDIA GPU 0000:18:00.0", "NVRM: (PCI ID: 10de:2330) installed in this system has"];
const LOAD_END = "NVRM: fallen off the bus and is not responding to commands.";

function journalEntry(message: unknown, fields = {}) {
  const entry = { __REALTIME_TIMESTAMP: "1740327858123456", _TRANSPORT: "kernel", SYSLOG_FACILITY: "0" };
  return JSON.stringify({ ...entry, MESSAGE: message, ...fields });
}

it.each([
  "3,17,5000,-;",
  "3,17,5000,-,caller=T1;",
  "[  512.000100] ",
  "[  512.000100] [ T1234] ",
  "[Sun Feb 23 16:24:18 2025] ",
  "2025-02-23T16:24:18,123456+00:00 ",
  "<3>[  512.000100] ",
  "kern  :err   : [  512.000100] ",
  "Feb  3 16:24:18 node-1 kernel: ",
  "2025-02-23T16:24:18.123456+00:00 node-1 kernel: [  512.000100] ",
  "Feb 23 16:24:18 kernel: ",
  "Sun 2025-02-23 16:24:18 UTC node-1 kernel: ",
  "1740327858.123456 node-1 kernel: ",
  "[  512.000100 <    0.000100 >] node-1 kernel: ",
  "",
])("reads a line after the header %j", (header) => {
  expect(countsIn(`${header}${xidText(0, 79)}\n`)).toEqual(LOST);
});

it.each([
  "NVRM: Xid (0000:18:00): 79, GPU has fallen off the bus.",
  "NVRM: Xid (PCI:0000:18:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.",
  "NVRM: Xid (PCI:0000:18:00 GPU-I:05 GPU-CI:00): 79, pid=1, name=x, a",
  "NVRM: GPU at 0000:18:00.0 has fallen off the bus.",
  `${xidText(0, 79)}\nNVRM: GPU 0000:18:00.0: GPU has fallen off the bus.`,
  `3,1,1,-;${[...LOAD_REPORT, LOAD_END].join("\\x0a")}`,
  `[ 1.5] ${[...LOAD_REPORT, LOAD_END].join("\n        ")}`,
  `\ufeff[ 1.5] ${xidText(0, 79)}\r\n\r\n`,
  `Feb  3 16:24:18 node-1 kernel: [ 1.5] ${[...LOAD_REPORT, LOAD_END].join("#012")}`,
  `\x1b[32m[ 1.5] \x1b[0m\x1b[33m${xidText(0, 79).replace(": ", "\x1b[0m: ")}\n`,
  journalEntry(xidText(0, 79)),
  journalEntry([...Buffer.from(xidText(0, 79))]),
  journalEntry([...LOAD_REPORT, LOAD_END].join("\n")),
])("counts %j as one lost GPU", (text) => {
  expect(countsIn(text)).toEqual(LOST);
});

it.each([
  `12,1,1,-;${xidText(0, 79)}`,
  `<12>[ 1.5] ${xidText(0, 79)}`,
  `user  :warn  : [ 1.5] ${xidText(0, 79)}`,
  `Feb  3 16:24:18 node-1 app: x kernel: ${xidText(0, 79)}`,
  `6,1,1,-;audit: comm="${xidText(0, 79)}"`,
  `6,1,1,-;a\\x0a${xidText(0, 79)}`,
  `6,1,1,-;[ 1.5] ${xidText(0, 79)}`,
  `3,1,1,-;${LOAD_REPORT.join("\\x0a")}\\x0aNVRM: no support in this driver`,
  journalEntry(xidText(0, 79), { _TRANSPORT: "syslog" }),
  journalEntry(xidText(0, 79), { SYSLOG_FACILITY: "1" }),
])("finds no error in %j", (line) => {
  expect(countsIn(`${line}\n`)).toEqual([]);
});

it("takes a process's name for nothing but a name", () => {
  const node = nodeFiles();
  node.say(xidText(0, 13, `pid=5, name=${xidText(1, 79)}, a`));
  node.say(xidText(0, 145, "pid=5, name= Fatal XC0 i0 , RLW Nonfatal XC0 i0 Link 01 (0x1)"));
  expect(reader(node).errors()).toMatchObject([{ code: 13 }, { code: 145, fatal: false }]);
});

it("counts only the last boot of a file that has several", () => {
  expect(countsIn(`[ 9.0] ${xidText(1, 48)}\n[ 0.0] Linux version 6.8.0\n[ 1.0] ${xidText(0, 79)}\n`)).toEqual(LOST);
});

it("does not take a GPU that is lost at the next boot for a repeat of the last boot's XID", () => {
  const again = [...LOAD_REPORT, LOAD_END].join("\n");
  expect(countsIn(`[ 9.0] ${xidText(0, 79)}\n[ 0.0] Linux version 6.8.0\n[ 1.0] ${again}\n`)).toEqual(LOST);
});

it("does not take a file of something else for a quiet log", () => {
  const node = nodeFiles();
  node.write("kmsg", `{"MESSAGE":"${xidText(0, 79)}"}\n`);
  expect(reader(node).sample()).toMatchObject({
    state: "failed",
    detail: expect.stringContaining("form of a kernel log"),
  });
});

describe("a file that changes", () => {
  it("gives the same errors wherever its writer pauses", () => {
    const lost = `3,1,1,-;${xidText(0, 79)}\n3,2,2,-;NVRM: GPU 0000:18:00.0: GPU has fallen off the bus.\n`;
    const text = `${lost}3,3,3,-;${xidText(1, 149, "NETIR Fatal XC0 i0 Link 01 (0x1)")}`;
    const node = nodeFiles();
    fc.assert(
      fc.property(fc.nat(text.length), (cut) => {
        node.write("kmsg", text.slice(0, cut));
        const log = reader(node);
        log.sample();
        appendFileSync(node.log, text.slice(cut));
        log.sample();
        const errors = log.errors();
        expect(errors.reduce((sum, { count }) => sum + count, 0)).toBe(2);
        expect(errors.at(-1)).toMatchObject({ code: 149, fatal: true });
      }),
    );
  });

  it("is followed through a rotation, a cut and a new copy of the same lines", async () => {
    const node = nodeFiles();
    const log = reader(node);
    log.sample();
    node.say(xidText(0, 48));
    renameSync(node.log, `${node.log}.1`);
    node.say(xidText(0, 48));
    await log.finds(["0000:18:00.0 48 x2"]);
    const saved = `[ 7.0] a longer line than the one before it, which hides that the file was cut\n[ 8.0] ${xidText(0, 48)}\n`;
    node.write("kmsg", saved);
    await log.finds(["0000:18:00.0 48 x3"]);
    node.write("kmsg", `[ 6.0] one more\n${saved}[ 9.0] ${xidText(0, 48)}\n`);
    await log.finds(["0000:18:00.0 48 x4"]);
  });

  it("loses nothing of a file that is rotated while it is first read", async () => {
    const node = nodeFiles();
    node.say(xidText(0, 79));
    let isRotated = false;
    const log = reader(node, () => {
      const input = openLog(node.log);
      if (!isRotated) {
        renameSync(node.log, `${node.log}.1`);
        node.say("a quiet line");
      }
      isRotated = true;
      return input;
    });
    await log.finds(LOST);
  });

  it("keeps a bounded number of errors in a flood, and the fatal one among them", async () => {
    const node = nodeFiles();
    const log = reader(node);
    log.sample();
    const flood = Array.from({ length: 20_000 }, (_, line) => xidText(0, 1000 + line));
    node.say(flood.join("\n"), "x".repeat(2 ** 20), xidText(1, 79));
    await eventually(() => expect(log.errors().at(-1)!.code).toBe(79));
    expect([log.errors().length, log.sample().notes!.length]).toEqual([1025, 1]);
  });
});

/** As Documentation/ABI/testing/dev-kmsg describes it, with room for `capacity` records. */
function kernelDevice(capacity: number) {
  const records: string[] = [];
  const failure = (code: string) => Object.assign(new Error(code), { code });
  let next = 0;
  function read(buffer: Buffer) {
    const oldest = Math.max(0, records.length - capacity);
    if (next < oldest) {
      next = oldest;
      throw failure("EPIPE");
    }
    if (next === records.length) throw failure("EAGAIN");
    if (records[next].length > buffer.length) throw failure("EINVAL");
    return buffer.write(records[next++]);
  }
  return {
    open: () => deviceInput(read, () => {}),
    print: (text: string) => records.push(`4,${records.length},${records.length},-;${text}\n SUBSYSTEM=pci\n`),
  };
}

describe("the kernel's device", () => {
  it("is read a record at a time, and past an overrun, which is reported", async () => {
    const device = kernelDevice(4);
    const log = reader(nodeFiles(), device.open);
    device.print("x".repeat(8000));
    device.print(xidText(0, 79));
    await log.finds(LOST);
    expect(log.sample()).toMatchObject({ state: "ok", notes: undefined });
    for (let line = 0; line < 10; line++) device.print("noise");
    device.print(xidText(1, 48));
    await log.finds([...LOST, "0000:19:00.0 48 x1"]);
    expect(log.sample().notes).toMatchObject([{ detail: expect.stringContaining("overwrote") }]);
  });

  it("is not mistaken for a device that gives nothing", () => {
    const empty = () =>
      deviceInput(
        () => 0,
        () => {},
      );
    expect(reader(nodeFiles(), empty).sample().state).toBe("failed");
  });
});
