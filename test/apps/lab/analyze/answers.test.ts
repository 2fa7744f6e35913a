import { describe, expect, it } from "vitest";
import { analysisOf, anOverload, answersOf, aRate, aStep, aTurn, lone, streams } from "./known-runs.ts";

describe("latency", () => {
  it("gives the medians and the tail", () => {
    expect(answersOf([lone()])).toEqual(["a: first token in 100 ms, p95 101 ms; then 10 ms a token; 500 ms in all."]);
  });

  it.each([
    [150, "is 50% slower, +50 ms"],
    [75, "is 25% faster, -25 ms"],
    [300, "is 3× slower, +200 ms"],
    [25, "is 4× faster, -75 ms"],
    [101.5, "differs by less than 2%"],
  ])("says of %d ms against 100 ms that it %s", (ttftMs, words) => {
    expect(answersOf([lone(), lone({ target: "b", ttftMs })]).at(-1)).toBe(
      `b against a: time to first token ${words}; time per token does not differ significantly; end-to-end time does not differ significantly.`,
    );
  });

  it("calls equal targets equal, and compares with the one named baseline", () => {
    expect(answersOf([lone(), lone({ target: "baseline" })]).at(-1)).toBe(
      "a against baseline: no significant difference.",
    );
  });

  it.each([
    [0.11, "It meets --slo."],
    [0.09, "It misses --slo: p95 time to first token is 101 ms, against an objective of 90 ms."],
  ])("judges an objective of %d s", (ttft, words) => {
    expect(answersOf([lone()], { slo: { ttft } })[0]).toContain(`in all. ${words}`);
  });

  it("lets failed requests miss any objective", () => {
    const rows = lone((index) => (index < 3 ? { outcome: "timeout" } : {}));
    expect(answersOf([rows], { slo: { ttft: 60 } })[0]).toContain(
      "misses --slo: p95 time to first token falls among the failed",
    );
  });

  it("says when no request succeeded", () => {
    expect(answersOf([lone({ outcome: "timeout" })])).toEqual(["a: no request succeeded (21 timed out)."]);
  });
});

describe("decompose", () => {
  /** A target whose first token takes `fixedMs` and `perTokenMs` for each prompt token. */
  const target = (name: string, fixedMs: number, perTokenMs = 0, tpotMs = 10) =>
    [100, 1000].map((level) =>
      aStep("decompose", `prompt ${level}`, {
        target: name,
        level,
        promptTokens: level,
        ttftMs: fixedMs + perTokenMs * level,
        tpotMs,
      }),
    );

  it("splits the overhead into sidecar, transfer and decode", () => {
    expect(
      answersOf([
        ...target("baseline", 100),
        ...target("decode-direct", 110),
        ...target("disaggregated", 130, 0.05, 12),
      ]),
    ).toEqual([
      "disaggregated adds 80 ms to the first token with 1,000-token prompts: sidecar 20 ms, KV transfer 50 ms and decode 10 ms.",
      "disaggregated adds 35 ms to the first token with 100-token prompts: sidecar 20 ms, KV transfer 5 ms and decode 10 ms.",
      "After the first token, its time per token is 20% slower, +2 ms.",
    ]);
  });

  it("says so when the split is faster, and marks a part that is only noise", () => {
    expect(answersOf([...target("baseline", 100), ...target("disaggregated", 70, 0, 8)]).slice(1)).toEqual([
      "disaggregated takes 30 ms off the first token with 100-token prompts: sidecar -30 ms and KV transfer 0 ms (not significant).",
      "After the first token, its time per token is 20% faster, -2 ms.",
      "Without a target named decode-direct, any slowness of the decode engine itself is counted in the other parts.",
    ]);
  });

  it("finds no overhead between equals", () => {
    expect(answersOf([...target("baseline", 100), ...target("disaggregated", 100)])[0]).toBe(
      "disaggregated with 1,000-token prompts: the overhead of 0 ms is not significant.",
    );
  });

  it("only compares targets whose names say nothing, step by step", () => {
    expect(answersOf([...target("a", 100), ...target("b", 70, 0.1)])).toEqual([
      expect.stringContaining(
        'b against a: time to first token is slower in 1 and faster in 1 of 2 steps (up to 70% slower, in "prompt 1000")',
      ),
      expect.stringContaining("name the targets baseline, disaggregated and decode-direct"),
    ]);
  });
});

describe("throughput", () => {
  it("says how far it still scales", () => {
    expect(answersOf([streams(1, 100), streams(4, 350)])).toEqual([
      "a reaches 350 tokens/s at concurrency 4, 3.5× that of concurrency 1: no telemetry says why.",
    ]);
  });

  it("names the first level that gives 90% of the best", () => {
    expect(answersOf([streams(1, 100), streams(2, 175), streams(4, 185), streams(8, 200)])).toEqual([
      "a levels off with 185 tokens/s at concurrency 4; at concurrency 8 it gives 200 tokens/s: no telemetry says why.",
    ]);
  });
});

describe("isolation", () => {
  it.each([
    [
      { ttftMs: 400 },
      "time to first token is 4× slower (100 ms to 400 ms), and time per token does not differ significantly",
    ],
    [
      { tpotMs: 8 },
      "time to first token does not differ significantly, and time per token is 20% faster (10 ms to 8 ms)",
    ],
  ])("compares %j beside heavy prompts with the same alone", (beside, words) => {
    expect(answersOf([aStep("isolation", "alone"), aStep("isolation", "beside heavy", beside)])).toEqual([
      `a beside heavy prefills: ${words}.`,
    ]);
  });
});

describe("seqlen", () => {
  const lengths = (firstTokenMs: (tokens: number) => number, levels = [1000, 2000, 3000]) =>
    levels.map((level) =>
      aStep("seqlen", `prompt ${level}`, { level, promptTokens: level, ttftMs: firstTokenMs(level) }),
    );

  it("gives the line", () => {
    expect(answersOf(lengths((tokens) => 50 + tokens / 10))).toEqual([
      "a: the first token takes 50 ms plus 100 ms per 1000 tokens, which is a prefill of 10,000 tokens/s.",
    ]);
  });

  it("finds no cost where there is none", () => {
    expect(answersOf(lengths(() => 100))).toEqual([
      "a: the effect of prompt length, 0 ms per 1000 tokens, is not significant.",
    ]);
  });

  it("says when the longest prompts cost more for each token, and not when they cost less", () => {
    expect(answersOf(lengths((tokens) => (tokens < 3000 ? tokens / 10 : 600)))[0]).toContain(
      "not linear: between the two longest prompts it is 400 ms per 1000 tokens",
    );
    expect(answersOf(lengths((tokens) => Math.min(tokens / 10, 220)))[0]).not.toContain("not linear");
  });
});

describe("saturation", () => {
  it("finds the capacity behind a growing backlog, in whatever order the rates were tried", () => {
    const { answers, results } = analysisOf([anOverload(16, 10), aRate("a", 8)]).experiments[0];
    expect(answers[0]).toMatch(/^a saturates at 10\/s \(8 to 16\)/);
    expect(results[0].estimate.value).toBeCloseTo(10, 1);
  });

  const failing = { outcome: "rate_limited" } as const;
  const slow = { ttftMs: 300 };
  it.each([
    [[aRate("a", 1), aRate("a", 2)], "a does not saturate up to 2/s, the highest rate tried"],
    [[aRate("a", 1), aRate("a", 2, failing)], "a serves up to 1/s; at 2/s 21 of 21 requests fail (21 rate limited)."],
    [[aRate("a", 1, failing), aRate("a", 2)], "a fails already at 1/s: 21 of 21 requests fail"],
    [[aRate("a", 1), aRate("a", 2, slow)], "a meets --slo up to 1/s; at 2/s p95 time to first token is 303 ms"],
    [[aRate("a", 1, slow)], "a misses --slo already at 1/s"],
    [
      [aRate("a", 1), aRate("a", 2, { outcome: "probe_limit" })],
      "a holds 1/s, and its limit is unknown: at 2/s the probe itself",
    ],
  ])("tells how it gives way (%#)", (steps, words) => {
    expect(answersOf(steps, { slo: { ttft: 0.2 } })[0].slice(0, words.length)).toBe(words);
  });

  it.each([
    [1, "a does not saturate"],
    [2, "a fails already"],
  ])("takes %i failures in 21 to mean that %s", (failures, words) => {
    const rows = aStep("saturation", "rate 1", (index) => ({ level: 1, ...(index < failures && failing) }));
    expect(answersOf([rows])[0]).toContain(words);
  });

  it("does not blame the server for an objective that was missed because requests left late", () => {
    const late = aRate("a", 1, { ...slow, scheduledMs: 0, sentMs: 250 });
    expect(answersOf([late], { slo: { ttft: 0.2 } })[0]).toContain("a has a limit that is unknown");
  });

  it("draws no verdict from a step that was interrupted", () => {
    const cut = aRate("a", 2, failing);
    const turns = [{ ...aTurn(cut), interrupted: true }];
    expect(answersOf([aRate("a", 1), cut], { turns })[0]).toContain("does not saturate up to 1/s");
  });
});

describe("mixed", () => {
  it.each([
    [100, 300, "summary"],
    [300, 100, "chat"],
  ])("names the class that waits longest", (chatMs, summaryMs, kind) => {
    const of = (name: string, ttftMs: number) => aStep("mixed", "mix", { level: 2, kind: name, ttftMs });
    expect(answersOf([of("chat", chatMs), of("summary", summaryMs)])[0]).toContain(
      `; ${kind} requests wait longest, 300 ms.`,
    );
  });
});

describe("prefix-cache", () => {
  const cold = aStep("prefix-cache", "cold");
  it.each([
    [
      { ttftMs: 20, cachedTokens: 768 },
      "is 5× faster (20 ms against 100 ms cold); the usage reports show 75% of the warm tokens as hits",
    ],
    [
      { ttftMs: 150, cachedTokens: 0 },
      "is 50% slower (150 ms against 100 ms cold); the usage reports show 0% of the warm tokens as hits",
    ],
    [
      {},
      "does not differ significantly (100 ms against 100 ms cold); neither the engine's counters nor its usage reports give cache hits",
    ],
  ])("compares a warm prefix with %j with a cold one", (warm, words) => {
    expect(answersOf([cold, aStep("prefix-cache", "warm", warm)])).toEqual([
      `a: with a warm prefix the first token ${words}.`,
    ]);
  });

  it("prefers the counters of the engine that computes the prompts", () => {
    const warm = aStep("prefix-cache", "warm", { cachedTokens: 0 });
    const engines = [
      { role: "prefill", prefixHitTokens: 900, prefixQueryTokens: 1000 },
      { role: "decode", prefixHitTokens: 0, prefixQueryTokens: 1000 },
    ];
    expect(answersOf([cold, warm], { turns: [aTurn(warm, [], engines)] })[0]).toContain(
      "the engine's counters show 90%",
    );
  });
});

describe("kv-eviction", () => {
  const trial = (step: string, level: number, fields: object) => aStep("kv-eviction", step, { level, ...fields });
  const cold = trial("cold", 0, {});

  it.each([
    ["the usage reports", { cachedTokens: 1000 }, { cachedTokens: 0 }],
    ["time alone", { ttftMs: 20 }, { ttftMs: 100 }],
  ])("names the hardest trial survived and the mildest one lost, by %s", (_, hit, miss) => {
    const pressures = [hit, hit, miss, miss].map((fields, at) =>
      trial(`after pressure ${at + 1}00`, 100 * (at + 1), fields),
    );
    expect(answersOf([cold, trial("at once", 0, hit), trial("after delay 30s", 30, miss), ...pressures])).toEqual([
      "a: a prefix survives 200 tokens of other prompts, and is gone after 30 s idle and 300 tokens of other prompts.",
    ]);
  });

  it.each([
    [{ cachedTokens: 0 }, "a does not keep prefixes: only 0% were cached"],
    [{ ttftMs: 90 }, "a shows no sign of a prefix cache"],
  ])("says when %j shows that nothing is cached", (again, words) => {
    expect(answersOf([cold, trial("at once", 0, again)])[0]).toContain(words);
  });
});
