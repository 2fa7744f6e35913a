import { expect, it } from "vitest";
import type { EndpointSample } from "../../../../../agent/model/endpoint.ts";
import type { EngineReading } from "../../../../../agent/model/engine.ts";
import { Proxies } from "../../../../../agent/sources/inference/endpoints/proxies.ts";
import { anEndpoint } from "../../../../support/fake-node.ts";

/** Two named endpoints of another machine. Each call is a reading 5 s later, in which one without a row is down. */
function twoEndpoints() {
  const proxies = new Proxies();
  let samples: EndpointSample[] = [];
  let second = 0;
  const watched = [0, 1].map((index) => ({ entry: undefined, current: () => samples[index] }));
  return (...rows: (Partial<EngineReading> | undefined)[]) => {
    second += 5;
    samples = rows.map((row, index) =>
      anEndpoint(
        second,
        { endpoint: `host-${index}:80`, origin: "configured", up: Boolean(row) },
        ...(row ? [row] : []),
      ),
    );
    proxies.update(watched);
    return 2 - proxies.serverOf.size;
  };
}

const counting = (generatedTokens: number, requestsRunning = 1) => ({ requestsRunning, counters: { generatedTokens } });
const timed = (tokens: number, sum: number) => ({
  ...counting(tokens),
  latency: { e2e: { bounds: [], counts: [], count: 1, sum } },
});

it.each<[string, (step: number) => Partial<EngineReading>[], number[]]>([
  ["the very same counters", (step) => [counting(500 * step), counting(500 * step)], [2, 2, 1, 1]],
  [
    "the same time of requests, read a few tokens apart",
    (step) => [timed(500 * step, 1.234567 * step), timed(500 * step + 3, 1.234567 * step)],
    [2, 2, 1, 1],
  ],
  [
    "the same counters and other times",
    (step) => [timed(500 * step, 1.234567 * step), timed(500 * step, 1.234568 * step)],
    [2, 2, 2, 2],
  ],
  ["counters that are only close", (step) => [counting(500 * step), counting(500 * step + 3)], [2, 2, 2, 2]],
  ["the same counters, which never move", () => [counting(500), counting(500)], [2, 2, 2, 2]],
  ["the same counters after the same probes", (step) => [counting(step, 0), counting(step, 0)], [2, 2, 2, 2]],
])("two endpoints with %s count as", (_case, rowsAt, servers) => {
  const read = twoEndpoints();
  expect([1, 2, 3, 4].map((step) => read(...rowsAt(step)))).toEqual(servers);
});

it("a named proxy is listed when it fails alone, and is known again at once", () => {
  const read = twoEndpoints();
  for (const tokens of [500, 1000, 1500]) read(counting(tokens), counting(tokens));
  expect(read(undefined, undefined)).toBe(1);
  expect(read(counting(2500), undefined)).toBe(2);
  expect(read(counting(3000), counting(3000))).toBe(1);
});
