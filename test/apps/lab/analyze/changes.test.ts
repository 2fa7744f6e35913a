import { describe, expect, it } from "vitest";
import { analyze } from "../../../../apps/lab/analyze/analysis.ts";
import { reportOf } from "../../../../apps/lab/analyze/report.ts";
import type { RequestRow } from "../../../../apps/lab/results/rows.ts";
import { reportAsMarkdown } from "../../../../toolkit/report/markdown.ts";
import { aRate, aRun, aStep, lone, streams } from "./known-runs.ts";

const changesOf = (before: RequestRow[][], after: RequestRow[][]) => analyze(aRun(before), aRun(after)).changes!;

describe("the comparison of two runs", () => {
  const slowServer = [streams(4, 400, { tpotMs: 10 }), lone()];
  const fastServer = [streams(4, 800, { tpotMs: 10 }), lone({ ttftMs: 173 })];

  it("leads with a doubled throughput, and names the slowdown that came with it", () => {
    expect(changesOf(slowServer, fastServer).summary).toEqual([
      "The main change is for the better: a's throughput (concurrency 4) rose 2×, from 400 tokens/s to 800 tokens/s.",
      "Worse: a's time to first token (latency, one at a time) rose by 73%, from 100 ms to 173 ms.",
    ]);
    expect(reportAsMarkdown(reportOf(analyze(aRun(slowServer), aRun(fastServer))))).toMatch(
      /^# Changes from .*\n\n## What got better and worse\n\n- The main change/,
    );
  });

  it("says the opposite of the runs in the other order", () => {
    expect(changesOf(fastServer, slowServer).summary).toEqual([
      "The main change is for the worse: a's throughput (concurrency 4) fell 2×, from 800 tokens/s to 400 tokens/s.",
      "Better: a's time to first token (latency, one at a time) fell by 42%, from 173 ms to 100 ms.",
    ]);
  });

  const serving = (rate: number) => [aRate("a", 1), aRate("a", rate), aRate("a", rate + 1, { outcome: "timeout" })];
  const costing = (ms: number) =>
    [1000, 2000].map((level) =>
      aStep("seqlen", `prompt ${level}`, { promptTokens: level, ttftMs: 500 + (ms * level) / 1000 }),
    );
  const keeping = (cachedTokens: number) => [aStep("kv-eviction", "at once", { cachedTokens })];
  const refusing = (count: number) => [lone((index) => (index < count ? { outcome: "rate_limited" } : {}))];
  it.each([
    ["saturation rate", serving(20), serving(10)],
    ["cost of prompt length", costing(100), costing(200)],
    ["share of prefixes that survived", keeping(1000), keeping(0)],
    ["error rate", refusing(0), refusing(10)],
    ["error rate", refusing(0), refusing(21)],
  ])("knows which way the %s should go", (name, good, bad) => {
    expect(changesOf(good, bad).summary[0]).toContain(`The main change is for the worse: a's ${name}`);
    expect(changesOf(bad, good).summary[0]).toContain(`The main change is for the better: a's ${name}`);
  });

  it("takes neither a change of 1% nor one failure for a change", () => {
    expect(changesOf([streams(4, 400), lone()], [streams(4, 404), ...refusing(1)])).toMatchObject({
      summary: ["None of the figures that were compared got measurably better or worse."],
      flags: [],
    });
  });

  it("matches lone targets whatever their names", () => {
    expect(changesOf([streams(4, 400)], [streams(4, 800, { target: "b" })]).summary[0]).toContain("b's throughput");
  });

  it("gives no verdict on what it could not compare", () => {
    expect(changesOf([lone()], [streams(1, 100)])).toMatchObject({ summary: [], flags: [{ kind: "incomplete" }] });
    expect(changesOf(slowServer, [lone()]).flags).toEqual([
      { kind: "incomplete", text: "The other run has no step to compare with a's throughput." },
    ]);
    expect(changesOf([lone()], [lone().slice(0, 2)]).flags).toMatchObject([{ kind: "few_samples" }]);
  });

  it("names the settings that differ", () => {
    const [first, second] = [256, 512].map((promptTokens) => aRun([lone()], { settings: { promptTokens } }));
    expect(analyze(first, second).changes?.flags[0].text).toBe("The runs differ in promptTokens (256, then 512).");
  });
});
