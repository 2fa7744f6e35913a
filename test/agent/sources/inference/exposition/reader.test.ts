import { describe, expect, it } from "vitest";
import { readPlainSeries } from "../../../../../agent/sources/inference/exposition/plain.ts";
import { MAX_LINE_BYTES } from "../../../../../agent/sources/inference/exposition/reader.ts";
import { readAll } from "./read-all.ts";

describe("the reader", () => {
  it.each([
    ["a 1", "a", {}, 1],
    ["vllm:x_y{} 1.5e+03", "vllm:x_y", {}, 1500],
    ["a inf", "a", {}, Infinity],
    ["a -Inf", "a", {}, -Infinity],
    ["a -nan", "a", {}, Number.NaN],
    ["a .5 1700000000000", "a", {}, 0.5],
    ['  a { b = "1" , c="2", }\t3 \r', "a", { b: "1", c: "2" }, 3],
    ['a{b="x\\"y\\\\\\nz\\d"} 1', "a", { b: 'x"y\\\nz\\d' }, 1],
    ['a{b="} 9 # {,c=\\"",d="모델"} 2', "a", { b: '} 9 # {,c="', d: "모델" }, 2],
    ['a_total{b="1"} 7 1700000000.5 # {trace_id="ab"} 0.3 1700000000.1', "a_total", { b: "1" }, 7],
    ["\ufeffa 1", "a", {}, 1],
  ])("reads %j", async (line, name, labels, value) => {
    expect(await readAll(line)).toEqual({ series: [{ name, labels, value }], malformed: 0 });
  });

  it.each([
    "a",
    "a{} ",
    "1a 1",
    "a 1x",
    "a 0x10",
    "a 1 2 3",
    'a{b="1} 1',
    "a{b=1} 1",
    'a{b="1" c="2"} 1',
    'a{b="1",b="2"} 1',
    "a-b 1",
    'a{b="\0"} 1',
  ])("skips and counts %j, and reads the lines around it", async (line) => {
    const { series, malformed } = await readAll(`a 1\n${line}\n\n# a comment\nab 2\n# EOF\n`);
    expect([series.map(({ name }) => name), malformed]).toEqual([["a", "ab"], 1]);
  });

  it.each([MAX_LINE_BYTES, 10 * MAX_LINE_BYTES])(
    "skips a line of %i bytes, and loses nothing across chunks",
    async (length) => {
      const lines = Array.from({ length: 9000 }, (_, index) => `a{b="${index}"} ${index}\n`).join("");
      const { series, malformed } = await readAll(`${lines}a{b="${"x".repeat(length)}"} 1\n${lines}`);
      expect([series.length, malformed]).toEqual([18_000, 1]);
      expect(series.every(({ labels, value }) => Number(labels.b) === value)).toBe(true);
    },
  );
});

describe("plain series", () => {
  it("are gauges and counters only, the program's own first", async () => {
    const body = `go_goroutines 9
# TYPE frames counter
frames_total{camera="2"} 10
frames_total{camera="2"} 11
frames_created{camera="2"} 1.7e9
# TYPE wait histogram
wait_bucket{le="+Inf"} 1
wait_count 1
# TYPE size summary
size{quantile="0.5"} 1
loss 0.25
broken NaN
steps_total 3
`;
    expect((await readPlainSeries(Buffer.from(body))).series).toEqual([
      { name: 'frames_total{camera="2"}', kind: "counter", value: 10 },
      { name: "loss", kind: "gauge", value: 0.25 },
      { name: "steps_total", kind: "counter", value: 3 },
      { name: "go_goroutines", kind: "gauge", value: 9 },
    ]);
  });

  it.each([30, 31])("are at most 30 of %i", async (count) => {
    const body = Array.from({ length: count }, (_, index) => `g${index} 1\n`).join("");
    const { series, truncated } = await readPlainSeries(Buffer.from(body));
    expect([series.length, truncated]).toEqual([30, count > 30]);
  });
});
