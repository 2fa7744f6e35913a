import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { meanOf, shareOf } from "../../apps/lab/stats/estimate.ts";
import { mannWhitney } from "../../apps/lab/stats/mann-whitney.ts";
import { randomFor } from "../../apps/lab/stats/random.ts";
import { dependence, quantileOf } from "../../apps/lab/stats/samples.ts";
import { fitLine } from "../../apps/lab/stats/slope.ts";
import { inBrowser } from "../support/browser.ts";
import { run } from "../support/command.ts";
import { scratch } from "../support/processes.ts";
import { lacks, tool } from "../support/tools.ts";

/** The value of a Python expression for each case, whose parts are `a` and `b`. NaN comes back as null. */
function scipy(expression: string, cases: unknown[][]): (number | null)[][] {
  const script = `import json, sys, numpy\nfrom scipy import stats
print(json.dumps([[None if x != x else float(x) for x in ${expression}] for a, b in json.load(sys.stdin)]))`;
  return JSON.parse(
    execFileSync(tool("python/bin/python"), ["-W", "ignore", "-c", script], {
      input: JSON.stringify(cases),
    }).toString(),
  );
}

function expectToAgree(ours: (number | undefined)[][], theirs: (number | null)[][]) {
  const near = (value: number | null) =>
    value === null ? undefined : expect.closeTo(value, 8 - Math.log10(Math.abs(value) || 1));
  expect(ours).toEqual(theirs.map((values) => values.map(near)));
}

const random = randomFor("scipy");
const sample = (size: number, shift = 0) => Array.from({ length: size }, () => shift - Math.log(random()));
const SIZES = [1, 2, 3, 5, 8, 9, 30, 400];

describe.skipIf(lacks("python/bin/python"))("the statistics agree with SciPy", () => {
  it("Mann-Whitney U, from single samples to large ones, with and without ties", () => {
    const pairs = SIZES.flatMap((m) => SIZES.flatMap((n) => [0, 2].map((shift) => [sample(m), sample(n, shift)])));
    const few = fc.array(fc.nat(3), { minLength: 1 });
    const cases = [
      ...pairs,
      ...pairs.map((pair) => pair.map((one) => one.map(Math.round))),
      ...fc.sample(fc.tuple(few, few), 50),
    ];
    // With all values equal the variance is 0, and SciPy's p is 1 or NaN by version.
    const varied = cases.filter((pair) => new Set(pair.flat()).size > 1);
    const ours = varied.map(([a, b]) => mannWhitney(a, b)).map(({ u, p }) => [u, p]);
    expectToAgree(ours, scipy("stats.mannwhitneyu(a, b)", varied));
    expect(mannWhitney([1, 1], [1]).p).toBe(1);
  });

  it("quantiles and their intervals, for independent samples", () => {
    const cases = [...SIZES, 6, 72, 2000]
      .flatMap((size) =>
        [0.5, 0.95, 0.99].flatMap(
          (share) =>
            [
              [sample(size), share],
              [sample(size).map(Math.round), share],
            ] as [number[], number][],
        ),
      )
      .filter(
        ([values, share]) =>
          dependence(
            values.map(
              (
                (at) => (one: number) =>
                  Number(one > at)
              )(quantileOf(values, share)!.value),
            ),
          ) === 1,
      );
    expect(cases.length).toBeGreaterThan(55);
    const ours = cases
      .map(([values, share]) => quantileOf(values, share)!)
      .map(({ value, low, high }) => [value, low, high]);
    expectToAgree(ours, scipy("[numpy.quantile(a, b), *stats.quantile_test(a, p=b).confidence_interval()]", cases));
  });

  it("the slope, the mean and a share, with their intervals", () => {
    const lines = [12, 40, 100].map((size) => sample(size).map((noise, at) => [at % 4, (at % 4) * 3 + noise] as const));
    const flat = (estimate: any) => [estimate.value, estimate.low, estimate.high];
    const cases = lines.map((points) => [points.map(([x]) => x), points.map(([, y]) => y)]);
    const ours = lines.map((points, at) =>
      [fitLine(points)!.slope, meanOf(cases[at][1].slice(at)), shareOf(3, points.length)].flatMap(flat),
    );
    const python = `[*numpy.take(stats.theilslopes(b, a), [0, 2, 3]), numpy.mean(b[[12, 40, 100].index(len(b)):]),
      *stats.ttest_1samp(b[[12, 40, 100].index(len(b)):], 0).confidence_interval(), 3 / len(a), *stats.binomtest(3, len(a)).proportion_ci(method="wilson")]`;
    expectToAgree(ours, scipy(python, cases));
  });
});

describe.skipIf(lacks("chromium"))("the HTML report", () => {
  it("opens with every experiment's plots, no console error and no outside request", async () => {
    const folder = scratch();
    const small = [
      "--duration",
      "3s",
      "--requests",
      "20",
      "--output-tokens",
      "8",
      "--concurrency",
      "1,8",
      "--rates",
      "2,8",
    ];
    expect((await run(["probe", "--demo", "--out", folder, ...small])).code).toBe(0);
    const opened = await inBrowser(pathToFileURL(join(folder, "report.html")).href, async (page) => ({
      sections: await page.locator("section:has(svg)").count(),
      broken: /NaN|undefined|Infinity/.test(await page.content()),
      label: await page.locator(".banner").isVisible(),
    }));
    expect(opened).toEqual({ result: { sections: 9, broken: false, label: true }, errors: [], outsideRequests: [] });
  });
});
