import { describe, expect, it } from "vitest";
import { type Change, changeSentences } from "../../../toolkit/report/changes.ts";
import { reportAsHtml } from "../../../toolkit/report/html.ts";
import { reportAsMarkdown } from "../../../toolkit/report/markdown.ts";
import type { Report } from "../../../toolkit/report/model.ts";
import { BOTTOM, TOP } from "../../../toolkit/report/plot/canvas.ts";
import { plotAsHtml } from "../../../toolkit/report/plot/figure.ts";
import type { Plot } from "../../../toolkit/report/plot/model.ts";
import { scaleOf } from "../../../toolkit/report/plot/scale.ts";
import { reportAsText } from "../../../toolkit/report/text.ts";

/** A report in which every string passes through `word`. */
function aReport(word = (text: string) => text): Report {
  const series = [{ name: word("gpu0"), points: [{ x: word("rank"), y: 1, note: word("note") }] }];
  const y = { label: word("watts"), format: () => word("tick") };
  const plot: Plot = { kind: "bars", title: word("Plot"), y, threshold: { value: 1, label: word("cap") }, series };
  const table = { title: word("Table"), columns: [word("column")], rows: [{ cells: [word("cell")] }] };
  return {
    footer: word("Footer"),
    parts: [
      {
        title: word("Title"),
        banner: word("Banner"),
        facts: [[word("fact"), word("value")]],
        subjects: [word("gpu0")],
        callouts: [
          { title: word("Verdict"), tone: "conclusion", sentences: [`${word("gpu0")} is busy.`] },
          { title: "Nothing", tone: "caution", sentences: [] },
        ],
        sections: [
          { name: word("use"), title: word("Why?"), sentences: [word("Because.")], plots: [plot], tables: [table] },
        ],
      },
    ],
  };
}

describe("a report", () => {
  it("reads from the verdict down as text", () => {
    expect(reportAsText(aReport())).toBe(
      "Title\nBanner\n  fact  value\n\nVerdict\n  - gpu0 is busy.\n\nuse: Why?\n  - Because.\n\nuse: Table\n  column\n  cell\n\nFooter\n",
    );
  });

  it("can end with its conclusions, and leave out its tables", () => {
    expect(reportAsText(aReport(), { conclusionsLast: true })).toMatch(/Table.*Because.*Verdict.*Banner/s);
    expect(reportAsText(aReport(), { brief: true })).not.toContain("cell");
  });

  it("has the same content as Markdown and as a page", () => {
    for (const text of [reportAsMarkdown(aReport()), reportAsHtml(aReport())]) {
      expect(text).toMatch(/Title.*Banner.*value.*Verdict.*is busy.*Why\?.*Because.*Table.*cell.*Footer/s);
      expect(text).not.toContain("Nothing");
    }
  });

  it("keeps outside text as text in every place and form", () => {
    const report = aReport((text) => `${text}"><img src=x>|[a](b)\u001b[2J`);
    expect(reportAsHtml(report)).not.toContain("<img");
    expect(reportAsMarkdown(report)).not.toMatch(/[^\\]<img|[^\\]\[a\]/);
    expect(reportAsText(report) + reportAsMarkdown(report) + reportAsHtml(report)).not.toContain("\u001b");
  });
});

describe("a plot", () => {
  it.each([
    ["linear", [93], ["0", "20", "40", "60", "80", "100"]],
    ["linear", [-3, 4], ["-4", "-2", "0", "2", "4"]],
    ["log10", [3, 900], ["1", "10", "100", "1.00k"]],
    ["log2", [1, 8], ["1", "2", "4", "8"]],
    ["log10", [30, 40], ["0", "10", "20", "30", "40"]],
    ["bytes", [60 * 2 ** 30], ["0 B", "16.0 GiB", "32.0 GiB", "48.0 GiB", "64.0 GiB"]],
    ["seconds", [8 * 3600], ["0 s", "2h", "4h", "6h", "8h"]],
  ] as const)("has round %s ticks for %j", (scale, values, ticks) => {
    const axis = scaleOf({ scale }, values, [0, 100]);
    expect(axis.ticks.map(axis.format)).toEqual(ticks);
  });

  it("stacks bars on top of each other, up to the end of the axis", () => {
    const series = [25, 75].map((y) => ({ name: `${y}`, points: [{ x: "rank 0", y }] }));
    const html = plotAsHtml({ kind: "stacked-bars", title: "", y: {}, series }, []);
    const boxes = [...html.matchAll(/<rect x="([\d.]+)" y="([\d.]+)" width="[\d.]+" height="([\d.]+)"/g)];
    const quarter = (BOTTOM - TOP) / 4;
    expect(boxes.map((box) => box.slice(2).map(Number))).toEqual([
      [BOTTOM - quarter, quarter],
      [TOP, 3 * quarter],
    ]);
    expect(boxes[0][1]).toBe(boxes[1][1]);
  });

  it("thins a long time series without losing its peak or its gap", () => {
    const points = Array.from({ length: 200_000 }, (_, x) => ({ x, y: 10 as number | undefined }));
    points[12_345].y = 100;
    points[150_000].y = undefined;
    const html = plotAsHtml({ kind: "time-series", title: "", x: {}, y: {}, series: [{ name: "a", points }] }, []);
    expect(html.length).toBeLessThan(10_000);
    expect(html.match(/<polyline/g)).toHaveLength(2);
    expect(html).toContain(`,${TOP} `);
  });

  it("keeps a lone outlier of a large scatter, and draws no value that is not a number", () => {
    const points = Array.from({ length: 5000 }, (_, x) => ({ x, y: x === 77 ? 100 : 10 }));
    points.push({ x: 1, y: Number.NaN });
    const html = plotAsHtml({ kind: "scatter", title: "", x: {}, y: {}, series: [{ name: "a", points }] }, []);
    expect(html).toContain(`cy="${TOP}"`);
    expect(html).not.toContain("NaN");
  });
});

describe("the changes between two runs", () => {
  const change = (figure: string, before: number, after: number, more: Partial<Change> = {}): Change => ({
    figure,
    before,
    after,
    better: "lower",
    format: String,
    ...more,
  });

  it.each([
    ["higher", 100, 200, "better: it rose 2×, from 100 to 200."],
    ["higher", 100, 75, "worse: it fell by 25%, from 100 to 75."],
    ["lower", 100, 173, "worse: it rose by 73%, from 100 to 173."],
    ["lower", 100, 25, "better: it fell 4×, from 100 to 25."],
    ["lower", 0, 3, "worse: it rose from 0 to 3."],
  ] as const)("where %s is better, from %d to %d is for the %s", (better, before, after, words) => {
    expect(changeSentences([change("it", before, after, { better })])[0]).toBe(`The main change is for the ${words}`);
  });

  it("leads with the key figure, and then names the regressions before the improvements", () => {
    expect(
      changeSentences([
        change("waiting", 900, 100),
        change("delay at 1", 100, 120, { group: "delay" }),
        change("delay at 8", 100, 173, { group: "delay" }),
        change("throughput", 400, 800, { better: "higher", isKey: true }),
      ]),
    ).toEqual([
      "The main change is for the better: throughput rose 2×, from 400 to 800.",
      "Worse: delay at 8 rose by 73%, from 100 to 173 (and 1 more like it).",
      "Better: waiting fell 9×, from 900 to 100.",
    ]);
  });

  it("does not let a key figure that barely moved hide a large change", () => {
    expect(changeSentences([change("key", 100, 95, { isKey: true }), change("detail", 1, 3)])[0]).toContain("detail");
  });

  it("says that nothing got worse only when that is so", () => {
    expect(changeSentences([])).toEqual(["None of the figures that were compared got measurably better or worse."]);
    expect(changeSentences([change("a", 2, 1)])[1]).toBe(
      "None of the figures that were compared got measurably worse.",
    );
    expect(changeSentences([change("a", 1, 2)])).toHaveLength(1);
  });
});
