import { readFileSync, statSync, writeFileSync } from "node:fs";
import { inflateSync } from "node:zlib";
import { expect, it } from "vitest";
import { demoSnapshots } from "../../../../scripts/pictures/demo-node.ts";
import { Recording } from "../../../../toolkit/clients/recording/reader.ts";
import { scratch } from "../../../support/processes.ts";
import { recordingOf, smSnapshots } from "../../../support/top.ts";

function readAll(file: string) {
  const recording = new Recording(file);
  const snapshots = Array.from({ length: recording.length }, (_, index) => recording.snapshot(index));
  recording.close();
  return {
    snapshots,
    seconds: snapshots.flatMap((snapshot) => (snapshot ? snapshot.at / 1000 : [])),
    damage: recording.damage,
  };
}

/** Where each frame starts, read as docs/top.md#recording describes it. The last entry is the end of the file. */
function boundariesOf(bytes: Buffer) {
  const starts = [bytes.indexOf("\n") + 1];
  while (starts.at(-1)! < bytes.length) starts.push(starts.at(-1)! + 12 + bytes.readUInt32BE(starts.at(-1)! + 7));
  return starts;
}

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);

function recorded(count: number) {
  const file = recordingOf(smSnapshots(Array(count).fill(0.5)));
  const bytes = readFileSync(file);
  return { file, bytes, starts: boundariesOf(bytes) };
}

it("gives back every snapshot exactly, from under a quarter of their JSON", () => {
  const snapshots = Array.from({ length: 65 }, demoSnapshots(8));
  const file = recordingOf(snapshots);
  const json = JSON.stringify(snapshots);
  expect(readAll(file)).toMatchObject({ snapshots: JSON.parse(json), damage: undefined });
  expect(statSync(file).size).toBeLessThan(json.length / 4);
});

it("is laid out as documented", () => {
  const { bytes, starts } = recorded(2);
  const key = inflateSync(bytes.subarray(starts[0] + 12, starts[1]));
  const next = inflateSync(bytes.subarray(starts[1] + 12), { dictionary: key });
  expect(bytes.toString("latin1", 0, starts[0] + 1)).toBe("accelens-recording 1\nK");
  expect([bytes.toString("latin1", starts[1], starts[1] + 1), bytes.readUIntBE(starts[1] + 1, 6)]).toEqual(["D", 1000]);
  expect(JSON.parse(next.toString()).at).toBe(1000);
});

it("is readable up to the last whole snapshot, wherever it was cut", () => {
  const { file, bytes, starts } = recorded(3);
  for (let size = starts[1]; size < bytes.length; size++) {
    writeFileSync(file, bytes.subarray(0, size));
    const whole = starts.findLastIndex((start) => start <= size);
    const damage = starts.includes(size) ? undefined : expect.stringContaining(`cut short after ${whole} whole`);
    expect(readAll(file)).toMatchObject({ seconds: range(0, whole), damage });
  }
});

it.each([
  ["the body of a frame", 5, 20, [...range(0, 5), ...range(6, 70)], "snapshot 6 is damaged"],
  ["the header of a frame", 5, 9, [...range(0, 5), ...range(60, 70)], "damaged at byte"],
  ["the first key frame", 0, 40, range(60, 70), "is damaged"],
])("plays around damage in %s, and says so", (_what, frame, offset, seconds, damage) => {
  const { file, bytes, starts } = recorded(70);
  bytes[starts[frame] + offset] ^= 0x55;
  writeFileSync(file, bytes);
  expect(readAll(file)).toMatchObject({ seconds, damage: expect.stringContaining(damage) });
});

it.each([
  ["", "it is empty"],
  ['{"version":1}', "it is no accelens recording"],
  ["accelens-recording 2\nanything", "version 2, newer than this accelens reads (1)"],
  ["accelens-recording 1\n", "it holds no snapshot"],
  ["accelens-recording 1\r\n", "copied as text"],
  [`accelens-recording 1\n${"\0".repeat(99)}`, "damaged at byte 21"],
])("refuses %j", (content, message) => {
  const file = recordingOf([]);
  writeFileSync(file, content);
  expect(() => new Recording(file)).toThrow(message);
});

it("refuses newer snapshots and a folder", () => {
  const newer = recordingOf([{ ...smSnapshots([0])[0], version: 2 as never }]);
  expect(() => new Recording(newer)).toThrow("snapshot version 2, newer");
  expect(() => new Recording(scratch())).toThrow("not a regular file");
});

it("plays the start of a recording that is past its limit, and says so", () => {
  const recording = new Recording(recorded(5).file, 3);
  expect([recording.length, recording.damage]).toEqual([3, "it is too long, and only its first 3 snapshots play"]);
  recording.close();
});
