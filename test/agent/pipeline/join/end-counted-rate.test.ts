import { expect, it } from "vitest";
import { EndCountedRate } from "../../../../agent/pipeline/join/end-counted-rate.ts";

const TOKENS_PER_SECOND = 36;

/** The rates at readings 5 s apart, of an engine whose replies start and end at these seconds. */
function ratesOf(replies: [start: number, end: number][], seconds: number, showsRunning = true) {
  const rate = new EndCountedRate();
  return Array.from({ length: seconds / 5 + 1 }, (_, index) => {
    const now = 5 * index;
    const ended = replies.filter(([, end]) => end <= now);
    const count = ended.reduce((sum, [start, end]) => sum + TOKENS_PER_SECOND * (end - start), 0);
    const running = replies.filter(([start, end]) => start < now && now < end).length;
    return rate.update(1000 * now, count, showsRunning ? running : undefined);
  });
}

it("is absent during one long reply, true after it, and 0 once the engine is idle", () => {
  const rates = ratesOf([[10, 55]], 80);
  expect(rates.slice(1, 3)).toEqual([0, 0]);
  expect(new Set(rates.slice(3, 11))).toEqual(new Set([undefined]));
  expect([rates[11], rates.at(-1)]).toEqual([TOKENS_PER_SECOND, 0]);
});

it.each([true, false])("stays near the truth under steady load, with running requests shown: %s", (showsRunning) => {
  // Four clients, each of which sends its next request as soon as its reply of 37 s has ended.
  const replies = [0, 7, 19, 26].flatMap((offset) =>
    Array.from({ length: 20 }, (_, turn): [number, number] => [offset + 37 * turn - 37, offset + 37 * turn]),
  );
  for (const rate of ratesOf(replies, 600, showsRunning).slice(15)) {
    expect(Math.abs(rate! / (4 * TOKENS_PER_SECOND) - 1)).toBeLessThan(0.2);
  }
});

it("shows no burst when the agent starts just before a long reply ends", () => {
  expect(Math.max(...ratesOf([[-100, 3]], 30).map((rate) => rate ?? 0))).toBe(0);
});

it("is never 0 for an engine that may be working", () => {
  expect(new Set(ratesOf([[0, 1000]], 200, false))).toEqual(new Set([undefined]));
});
