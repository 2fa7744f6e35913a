import fc from "fast-check";
import { expect, it } from "vitest";
import { combine } from "../../../../exporters/prometheus/endpoints/combine.ts";
import { messyBody, samplesOf } from "../../../support/messy-body.ts";
import { parseMetrics } from "../../../support/metrics.ts";

const combined = async (...bodies: string[]) => (await combine(samplesOf(bodies), true)).toString();

it("writes each family once, in the text format, with the endpoint's label", async () => {
  const openMetrics =
    '# TYPE n counter\n# HELP n Say \\"hi\\"\nn_total{z="é",endpoint="a",e=""} 1.0 5 # {id="x"} 1\n# TYPE g gauge\ng inf\n# EOF\n';
  expect(await combined(openMetrics, "# TYPE n_total counter\nn_total 2\n")).toBe(
    '# HELP n_total Say "hi"\n# TYPE n_total counter\nn_total{endpoint="host:1",exported_endpoint="a",z="é"} 1\n' +
      'n_total{endpoint="host:2"} 2\n# TYPE g gauge\ng{endpoint="host:1"} +Inf\n',
  );
});

it("keeps the series, without a type, where endpoints disagree", async () => {
  expect(await combined("# TYPE a gauge\na 1\n", "# TYPE a counter\na 2\n")).toBe(
    'a{endpoint="host:1"} 1\na{endpoint="host:2"} 2\n',
  );
});

it("writes valid UTF-8 and no series twice, whatever the endpoints print", async () => {
  await fc.assert(
    fc.asyncProperty(messyBody, messyBody, async (one, other) => {
      const text = new TextDecoder("utf-8", { fatal: true }).decode(await combine(samplesOf([one, one, other]), true));
      const metrics = parseMetrics(text);
      expect(metrics.duplicates()).toEqual([]);
      expect(metrics.series.every(({ labels }) => /^host:\d$/.test(labels.endpoint))).toBe(true);
    }),
  );
});
