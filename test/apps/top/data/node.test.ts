import { expect, it } from "vitest";
import { MAX_SAMPLES, MAX_SERIES } from "../../../../apps/top/data/history.ts";
import type { NodeView } from "../../../../apps/top/data/node.ts";
import { seriesRows, statisticsOf } from "../../../../apps/top/data/statistics.ts";
import { aDevice, aSnapshot } from "../../../support/builders.ts";
import { nodeOf, smSnapshots } from "../../../support/top.ts";

const trackOf = ({ history }: NodeView, label = "SM") => seriesRows(history, (text) => text.endsWith(label))[0]?.track;

function samplesOf(node: NodeView) {
  const samples: number[][] = [];
  node.history.each(trackOf(node), (value, age) => samples.push([age, value]));
  return samples;
}

function endpointAt(at: number, series: { name: string; kind: "gauge" | "counter"; value: number }[], readAt = at) {
  return aSnapshot({
    at,
    endpoints: [{ endpoint: "a:1", url: "http://a:1", origin: "configured", up: true, at: readAt, series }],
  });
}

it("takes statistics over the window, without the absent readings", () => {
  const node = nodeOf(smSnapshots([1, 1, 0.25, undefined, 0.25, 1]), 3000);
  // Of 0.25, 0.25 and 1: the squared deviations add up to 0.375, and n - 1 is 2.
  expect(statisticsOf(node.history, trackOf(node))).toMatchObject({
    Now: 1,
    Mean: 0.5,
    Median: 0.25,
    Stddev: Math.sqrt(0.375 / 2),
    Min: 0.25,
    Max: 1,
  });
});

it("takes p95 as spreadsheets and NumPy do", () => {
  // Of 0, 1/16, … 1, the position 0.95 × 16 = 15.2 lies a fifth of the way from 15/16 to 1.
  const node = nodeOf(smSnapshots(Array.from({ length: 17 }, (_, index) => index / 16)));
  expect(statisticsOf(node.history, trackOf(node)).p95).toBeCloseTo(0.95, 6);
});

it("keeps a short peak and dip for Max and Min while a long window holds them, although it thins its samples", () => {
  const extremesAfter = (seconds: number) => {
    const values = Array(seconds).fill(0.5);
    values.splice(2, 2, 1, 0);
    const node = nodeOf(smSnapshots(values), 3_600_000);
    const { Min, Max } = statisticsOf(node.history, trackOf(node));
    return [Min, Max, Math.max(...node.history.valuesOf(trackOf(node)))];
  };
  expect(extremesAfter(100)).toEqual([0, 1, 0.5]);
  expect(extremesAfter(3700)).toEqual([0.5, 0.5, 0.5]);
});

it("has no Now for a reading that went away, and forgets the series after a window", () => {
  expect(trackOf(nodeOf(smSnapshots([0.5, undefined]), 2000)).now).toBeUndefined();
  expect(trackOf(nodeOf(smSnapshots([0.5, undefined, undefined, undefined]), 2000))).toBeUndefined();
});

it("covers a long window with a bounded number of samples, and still knows the latest", () => {
  const node = nodeOf(smSnapshots([...Array(8000).fill(0.5), 0.25]), 3_600_000);
  const samples = samplesOf(node);
  expect(samples.length).toBeLessThanOrEqual(MAX_SAMPLES + 3);
  expect(samples[0][0]).toBeGreaterThan(3_590_000);
  expect(samples.at(-1)).toEqual([0, 0.25]);
});

it("leaves a gap where snapshots are missing", () => {
  const all = smSnapshots(Array(12).fill(0.5));
  expect(samplesOf(nodeOf([all[0], all[10], all[11]])).map(([, value]) => value)).toEqual([0.5, Number.NaN, 0.5, 0.5]);
});

it("keeps a long window's readings through a long outage", () => {
  const node = nodeOf(smSnapshots([0.5]), 86_400_000);
  for (let retry = 1; retry <= 2 * MAX_SAMPLES; retry++) node.lose("unreachable", retry * 2000);
  expect(samplesOf(node)[0]).toEqual([2 * MAX_SAMPLES * 2000, 0.5]);
});

it("goes on across a restart of the agent, with a gap and without losing energy", () => {
  const before = smSnapshots([0.5, 0.5, 0.5]);
  const after = smSnapshots([1, 1]).map((snapshot) => ({ ...snapshot, time: snapshot.time + 10_000 }));
  const node = nodeOf([...before, ...after]);
  expect(samplesOf(node)).toEqual([
    [11_000, 0.5],
    [10_000, 0.5],
    [9000, 0.5],
    [9000, Number.NaN],
    [1000, 1],
    [0, 1],
  ]);
  expect(node.energyJoules).toBe(3 * 3600);
});

it("counts energy from the first snapshot, and has none where no device reports it", () => {
  const node = nodeOf(smSnapshots([0, 0, 0, 0]).slice(2));
  expect(node.energyJoules).toBe(3600);
  expect(nodeOf([aSnapshot({ devices: [aDevice()] })]).energyJoules).toBeUndefined();
});

it("shows an endpoint's counter as a rate by the endpoint's own times, and not across a reset", () => {
  const frames = (value: number) => [{ name: "frames_total", kind: "counter" as const, value }];
  const node = nodeOf([endpointAt(0, frames(100)), endpointAt(1000, frames(100), 0)]);
  expect(trackOf(node, "frames_total")).toBeUndefined();
  node.add(endpointAt(2500, frames(160), 2000));
  node.add(endpointAt(3000, frames(160), 2000));
  expect(trackOf(node, "frames_total").now).toBe(30);
  node.add(endpointAt(4000, frames(5)));
  expect(trackOf(node, "frames_total").now).toBeUndefined();
});

it("counts the series past its limit", () => {
  const series = Array.from({ length: MAX_SERIES + 7 }, (_, value) => ({
    name: `s${value}`,
    kind: "gauge" as const,
    value,
  }));
  expect(nodeOf([endpointAt(0, series)], 1000).history.leftOut).toBe(7);
});

it("takes an agent's history only when that reaches further back than its own", () => {
  const all = smSnapshots([0, 0.25, 0.5, 1]);
  const node = nodeOf(all.slice(3));
  node.backfill(all);
  node.backfill(all.slice(2));
  expect(samplesOf(node)).toEqual([
    [3000, 0],
    [2000, 0.25],
    [1000, 0.5],
    [0, 1],
  ]);
});
