import { expect, it } from "vitest";
import {
  LiveTokens,
  repliesIn,
} from "../../../../../agent/sources/inference/endpoints/readers/llamacpp/live-tokens.ts";

// Each reading is the server's count of finished tokens, and the tokens of each reply that is under way.
it.each<[string, [number, Record<number, number>][], number[]]>([
  [
    "rise during a reply, and not again at its end",
    [
      [0, { 1: 30 }],
      [0, { 1: 90 }],
      [100, {}],
    ],
    [30, 90, 100],
  ],
  [
    "include replies that came and went between readings",
    [
      [0, { 1: 30 }],
      [500, { 1: 60 }],
    ],
    [30, 560],
  ],
  [
    "keep a reply that the server never counted",
    [
      [0, { 1: 90 }],
      [0, { 2: 10 }],
      [20, {}],
    ],
    [90, 100, 110],
  ],
  [
    "start again with the server",
    [
      [900, { 1: 90 }],
      [0, { 1: 5 }],
    ],
    [990, 5],
  ],
])("llama.cpp's live tokens %s", (_what, readings, expected) => {
  const live = new LiveTokens();
  const repliesOf = (replies: object) =>
    new Map(Object.entries(replies).map(([task, tokens]) => [Number(task), tokens]));
  expect(readings.map(([finished, replies]) => live.total(finished, repliesOf(replies)))).toEqual(expected);
});

it("a slot counts only while it generates, in either form of the answer", () => {
  const slot = (id_task: number, is_processing: boolean, next_token: object) => ({
    id_task,
    is_processing,
    next_token,
  });
  const replies = repliesIn([
    slot(1, true, [{ has_next_token: true, n_decoded: 7 }]),
    slot(2, true, { has_next_token: true, n_decoded: 9 }),
    slot(3, true, [{ has_next_token: false, n_decoded: 800 }]),
    slot(4, false, [{ has_next_token: true, n_decoded: 800 }]),
    null,
  ]);
  expect(Object.fromEntries(replies)).toEqual({ 1: 7, 2: 9 });
});
