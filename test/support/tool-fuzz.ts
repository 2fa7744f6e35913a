import fc from "fast-check";
import { expect } from "vitest";

const TOKENS = [
  "1e999",
  "-1e999",
  "NaN",
  "N/A",
  "null",
  "-",
  "|",
  "+",
  "\n",
  '"',
  "{",
  "}",
  "[",
  "]",
  "9".repeat(400),
  "__proto__",
];
const edit = fc.tuple(
  fc.nat(),
  fc.nat(12),
  fc.oneof(fc.constantFrom(...TOKENS), fc.string({ unit: "binary", maxLength: 4 })),
);

/** Any text, and `texts` cut short, with stretches replaced, and with a figure replaced by a value of any type. */
export function damaged(texts: string[]) {
  const whole = fc.constantFrom(...texts);
  const edited = fc.tuple(whole, fc.array(edit, { maxLength: 6 })).map(([text, edits]) =>
    edits.reduce((now, [at, length, token]) => {
      const place = at % (now.length + 1);
      return now.slice(0, place) + token + now.slice(place + length);
    }, text),
  );
  const retyped = fc
    .tuple(whole, fc.nat(), fc.oneof(fc.json(), fc.constantFrom("1e999", '"1e999"')))
    .map(([text, at, value]) => {
      const values = [...text.matchAll(/(?<=": ?)(?:"[^"]*"|[\d.]+)|(?<= )[\d.]+/g)];
      const { index = 0, 0: old = "" } = values[at % values.length] ?? {};
      return text.slice(0, index) + value + text.slice(index + old.length);
    });
  const cut = fc.tuple(whole, fc.nat()).map(([text, at]) => text.slice(0, at % (text.length + 1)));
  return fc.oneof(edited, retyped, cut, fc.json(), fc.string({ unit: "binary" }));
}

/** Large, and shaped to make a careless pattern take quadratic time, which would end the test. */
export const HOSTILE = [
  "[",
  "{",
  "[]",
  '{"',
  " ",
  "\n",
  "|",
  "+-",
  "1",
  "| a | b |\n",
  "npu1",
  "driver ",
  "[ ",
].flatMap((unit) => {
  const run = unit.repeat(Math.floor(300_000 / unit.length));
  return [
    `x${run}x`,
    `+-+\n| PID | NPU | Device | Memory | Core Utilization |\n+-+\n| 1 ${`|${run.slice(0, 100_000)}`.repeat(4)}|\n+-+`,
  ];
});

export function expectFinite(value: unknown) {
  const bad: unknown[] = [];
  JSON.stringify(value, (key, inner) => {
    if (typeof inner === "number" && !Number.isFinite(inner)) bad.push(key);
    return inner instanceof Map ? [...inner] : inner;
  });
  expect(bad).toEqual([]);
}
