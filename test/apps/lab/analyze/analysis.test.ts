import { describe, expect, it } from "vitest";
import { analyze } from "../../../../apps/lab/analyze/analysis.ts";
import { reportOf } from "../../../../apps/lab/analyze/report.ts";
import type { RequestRow } from "../../../../apps/lab/results/rows.ts";
import { simulate } from "../../../../apps/lab/simulator/world.ts";
import { holm, mannWhitney } from "../../../../apps/lab/stats/mann-whitney.ts";
import { randomFor } from "../../../../apps/lab/stats/random.ts";
import { quantileOf } from "../../../../apps/lab/stats/samples.ts";
import { reportAsHtml } from "../../../../toolkit/report/html.ts";
import { reportAsMarkdown } from "../../../../toolkit/report/markdown.ts";
import { reportAsText } from "../../../../toolkit/report/text.ts";
import { aRow, aSimulatedEngine, probeIn } from "../../../support/probe.ts";

const rowsOf = (count: number, fields: (id: number) => Partial<RequestRow>) =>
  Array.from({ length: count }, (_, at) => aRow({ id: at + 1, ...fields(at + 1) }));
const runOf = (rows: RequestRow[]) => analyze({ path: "run", rows }).runs[0];

describe("statistics", () => {
  it("gives the exact p of two samples that do not overlap: 2 of the 20 orders", () => {
    expect(mannWhitney([4, 5, 6], [1, 2, 3])).toMatchObject({ u: 9, p: expect.closeTo(0.1, 12), effectSize: 1 });
  });

  it("corrects as Holm does", () => {
    expect(holm([0.04, 0.01, 0.03])).toEqual([0.06, 0.03, 0.06]);
  });

  it("is not misled by samples that resemble their neighbours", () => {
    const random = randomFor("batches");
    const batches = () =>
      Array.from({ length: 20 }, random).flatMap((shared) =>
        Array.from({ length: 10 }, () => shared + random() / 1000),
      );
    const trials = Array.from({ length: 100 }, () => ({
      ...mannWhitney(batches(), batches()),
      median: quantileOf(batches(), 0.5)!,
    }));
    expect(trials.filter(({ p }) => p < 0.05).length).toBeGreaterThan(30);
    expect(trials.filter(({ cautiousP }) => cautiousP < 0.05).length).toBeLessThan(12);
    expect(trials.filter(({ median: { low = 0, high = 1 } }) => low < 0.5 && high > 0.5).length).toBeGreaterThan(88);
  });
});

describe("the analysis", () => {
  it("counts failures in the error rate and in no latency, and lists outliers", () => {
    const [step] = runOf(
      rowsOf(40, (id) => (id % 4 === 0 ? { outcome: "rate_limited" } : { ttftMs: id === 7 ? 400 : 50 })),
    ).experiments[0].steps;
    expect(step).toMatchObject({
      errorRate: { value: 0.25 },
      ttftMs: { samples: 30, p99: undefined },
      outliers: [{ id: 7, ms: 400 }],
    });
  });

  it("says what a run without a manifest lacks", () => {
    expect(runOf(rowsOf(20, () => ({}))).flags).toMatchObject([{ kind: "incomplete" }]);
  });

  it("flags throttling during a step", async () => {
    const { data } = await probeIn(simulate({ engines: { a: aSimulatedEngine() }, targets: { a: { engine: "a" } } }), [
      "latency",
    ]);
    expect(analyze(data).runs[0].flags).toEqual([]);
    data.manifest!.turns.at(-1)!.telemetry!.devices[0].throttled = { hw_thermal: 0.4 };
    expect(analyze(data).runs[0].flags).toEqual([
      { kind: "throttling", text: expect.stringContaining("hw_thermal for 40%") },
    ]);
  });

  it("keeps outside text as text in every report", () => {
    const text = "<img src=x>|[a](b)\u001b[2J";
    const report = reportOf(
      analyze({
        path: text,
        rows: rowsOf(9, (id) => ({ target: text, step: text, ...(id === 1 && { outcome: "refused", detail: text }) })),
      }),
    );
    expect(reportAsHtml(report)).not.toContain("<img");
    expect(reportAsMarkdown(report)).not.toMatch(/[^\\]<img|[^\\]\[a\]/);
    expect(reportAsText(report)).not.toContain("\u001b");
  });
});
