import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { Replay } from "../../../../apps/top/feeds/replay.ts";
import { systemClock } from "../../../../common/clock.ts";
import { Recording } from "../../../../toolkit/clients/recording/reader.ts";
import { recordingOf, smSnapshots, viewOf } from "../../../support/top.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** 100 s in which the SM lane, in percent, is the time. */
const snapshots = smSnapshots(Array.from({ length: 101 }, (_, second) => second / 100));

async function play() {
  const replay = new Replay(new Recording(recordingOf(snapshots)), "test.rec", 60_000, {
    now: Date.now,
    wall: Date.now,
  });
  await replay.start(() => {});
  const view = viewOf(replay);
  return { view, second: () => Number(/ SM (\d+)%/.exec(view.screen())![1]) };
}

it("plays in real time, faster and slower, and pauses", async () => {
  const { view, second } = await play();
  const after = (keys: string, seconds: number) => {
    view.press(keys);
    vi.advanceTimersByTime(seconds * 1000);
    return second();
  };
  expect([after("", 3), after("++", 3), after("---", 4), after(" ", 9)]).toEqual([3, 15, 17, 17]);
  expect(view.line("paused")).toMatch(/^paused 0.5× ━+─+ 17 s \/ 1m 40s$/);
  expect([after("+ ", 200), after(" ", 1)]).toEqual([100, 1]);
});

it("seeks and steps", async () => {
  const { view, second } = await play();
  const seconds = ["]]]", "[", "}", ".", ",,", "0", "[", "]".repeat(11)].map((keys) => view.press(keys) && second());
  expect(seconds).toEqual([30, 20, 30, 31, 29, 0, 0, 100]);
  expect(view.click("━").screen()).toContain(" SM 0%");
});

it("shows after a seek what a live view showed at that time", async () => {
  const { view } = await play();
  const live = viewOf(snapshots.slice(0, 81)).press("7");
  view.press(`7${"]".repeat(8)}`);
  expect(view.line("gpu0  ")).toBe(live.line("gpu0  "));
  expect(view.line("REPLAY")).toContain(" 80 Wh");
});

it("says when it was recorded, ahead of the totals", () => {
  const file = recordingOf([{ ...snapshots[0], time: new Date(2026, 2, 9, 3, 4, 5).getTime() }]);
  const header = (width: number) =>
    viewOf(new Replay(new Recording(file), "a.rec", 60_000, systemClock), width).line("REPLAY");
  expect(header(120)).toMatch(/ 2026-03-09 03:04:05$/);
  expect(header(44)).toMatch(/ 03:04:05$/);
});
