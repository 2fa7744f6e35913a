import { describe, expect, it } from "vitest";
import type { Endpoint } from "../../../../agent/model/endpoint.ts";
import type { EngineReading } from "../../../../agent/model/engine.ts";
import { missingFigures } from "../../../../agent/model/missing-figures.ts";
import { aHistogram, anEndpoint, aProcess, fakeNode } from "../../../support/fake-node.ts";

const gpu = (powerWatts: number | undefined, ...pids: number[]) => {
  return { utilization: 0.9, powerWatts, processes: pids.map((pid) => ({ pid })) };
};
const processes = [aProcess(10), aProcess(11), aProcess(12), aProcess(50)];
const tokens = (generatedTokens: number, row: Partial<EngineReading> = {}) => ({
  counters: { generatedTokens },
  ...row,
});

/** One process on one GPU of 300 W. */
function oneServer(rounds: number, rows: (second: number) => Partial<EngineReading>[], fields: Partial<Endpoint> = {}) {
  return fakeNode().run(rounds, (second) => ({
    devices: [gpu(300, 10)],
    processes,
    endpoints: [anEndpoint(second, { pid: 10, ...fields }, ...rows(second))],
  }));
}

describe("energy covers the same time as tokens", () => {
  it.each([
    [10, "error"],
    [30, "silent"],
    [90, "gone"],
  ] as const)("when the metrics are down for %i s in turns (%s)", (seconds, failure) => {
    const node = fakeNode();
    const last = node.run(2 * seconds + 6, (second) => {
      const isDown = Math.floor(second / seconds) % 2 === 1;
      const sample = isDown
        ? anEndpoint(second, { pid: 10, up: false, failure })
        : anEndpoint(second, { pid: 10 }, tokens(100 * second));
      return { devices: [gpu(300, 10)], processes, endpoints: [sample] };
    });
    const [engine] = last.engines;
    expect(engine.energyJoules! / engine.counters.generatedTokens!).toBeCloseTo(3);
    expect(node.snapshots[seconds + 1].engines).toEqual([]);
    const ratios = node.snapshots.flatMap(({ engines }) => engines[0]?.rates.joulesPerToken ?? []);
    expect(new Set(ratios)).toEqual(new Set([3]));
  });

  it("or is absent, while a stranger keeps the device from being divided", () => {
    const node = fakeNode();
    node.run(70, (second) => ({
      devices: [second >= 30 && second < 38 ? gpu(300, 10, 50) : gpu(300, 10)],
      processes,
      endpoints: [anEndpoint(second, { pid: 10 }, tokens(100 * second))],
    }));
    const at = (second: number) => node.snapshots[second].engines[0];
    expect([at(35).energyJoules, at(35).energyUnknown]).toEqual([undefined, "unmeasured"]);
    expect([at(40).rates.joulesPerToken, at(69).rates.joulesPerToken]).toEqual([undefined, 3]);
  });

  it("when tokens are counted only at the end of a reply", () => {
    // A reply of 4,000 tokens takes 30 s at 400 W and 10 s at 100 W, which is 13,000 J.
    const { engines } = fakeNode().run(125, (second) => ({
      devices: [gpu(second % 40 < 30 ? 400 : 100, 10)],
      processes,
      endpoints: [
        anEndpoint(
          second,
          { pid: 10 },
          tokens(4000 * Math.floor(second / 40), { requestsRunning: 1, countedAtEnd: ["generatedTokens"] }),
        ),
      ],
    }));
    expect(engines[0].rates.joulesPerToken).toBeCloseTo(13_000 / 4000);
  });
});

describe("rows that share an endpoint", () => {
  it.each<[string, (second: number) => Partial<EngineReading>[], Partial<Endpoint>, RegExp]>([
    ["two models", (t) => [tokens(900 * t), tokens(9 * t, { model: "large" })], {}, /several models/],
    ["a model beside one for embeddings", (t) => [tokens(t), { model: "embedder" }], {}, /several models/],
    ["the rows that a limit left", (t) => [tokens(t)], { enginesLeftOut: true }, /a limit left out/],
  ])("get no energy, and a reason: %s", (_case, rows, fields, reason) => {
    const snapshot = oneServer(5, rows, fields);
    const figures = snapshot.engines.flatMap((one) => [one.powerWatts, one.energyJoules, one.rates.joulesPerToken]);
    expect(new Set(figures)).toEqual(new Set([undefined]));
    expect(missingFigures(snapshot)).toMatchObject([{ figure: "energy", detail: expect.stringMatching(reason) }]);
  });

  it("give all of it to the one model that is awake", () => {
    const { engines } = oneServer(5, (t) => [tokens(t), tokens(7, { model: "other", asleep: true })]);
    expect(engines.map((one) => one.powerWatts)).toEqual([300, undefined]);
  });

  it("never give 0 W to a rank that works", () => {
    const { engines } = oneServer(5, (t) => [tokens(t, { rank: "0" }), tokens(7, { rank: "1", requestsRunning: 1 })]);
    expect(engines.map((one) => one.powerWatts)).toEqual([150, 150]);
  });
});

describe("with prefill and decode apart, a token", () => {
  const decoding = (port: number, pid: number, second: number, peerTransfers = second) =>
    anEndpoint(
      second,
      { endpoint: `127.0.0.1:${port}`, pid },
      { role: "decode", counters: { generatedTokens: 1000 * second, peerTransfers } },
    );
  const pool = (prefillWatts: number | undefined) =>
    fakeNode().run(25, (second) => ({
      devices: [gpu(prefillWatts, 10), gpu(300, 11), gpu(500, 12)],
      processes,
      endpoints: [
        anEndpoint(second, { pid: 10 }, tokens(10 * second, { role: "prefill" })),
        decoding(8001, 11, second),
        decoding(8002, 12, second),
      ],
    }));
  const alone = (peerTransfers?: number) =>
    fakeNode().run(25, (second) => ({
      devices: [gpu(300, 11)],
      processes,
      endpoints: [decoding(8001, 11, second, peerTransfers)],
    }));
  const ratios = ({ engines }) => engines.map((one) => one.rates.joulesPerToken);

  it("costs the energy of both roles, and counts once", () => {
    expect(ratios(pool(600))).toEqual([undefined, 1400 / 2000, 1400 / 2000]);
  });

  it("has no cost while one role's energy is unknown, or on another node", () => {
    expect(ratios(pool(undefined))).toEqual([undefined, undefined, undefined]);
    expect(ratios(alone())).toEqual([undefined]);
    expect(missingFigures(alone())).toMatchObject([{ figure: "joules per token" }]);
  });

  it("costs a worker's own energy when it is called decode and gets no KV blocks", () => {
    expect(ratios(alone(0))).toEqual([0.3]);
  });
});

it.each<[string, Partial<EngineReading>["latency"], number, RegExp]>([
  ["no such histogram", { e2e: aHistogram([1], [0]) }, 0, /no ttft histogram.*reports: e2e/],
  ["no requests", undefined, 0, /no request/],
  ["a limit inside a bucket", undefined, 9, /ttft=250ms or ttft=500ms/],
])("an unknown SLO state and unseen devices are explained: %s", (_case, latency, perSecond, reason) => {
  const snapshot = fakeNode({ ttft: 0.3 }).run(3, (second) => ({
    devices: [gpu(300, 10)],
    endpoints: [
      anEndpoint(second, {}, { latency: latency ?? { ttft: aHistogram([0.25, 0.5], [0, perSecond * second]) } }),
    ],
  }));
  const [devices, slo] = missingFigures(snapshot);
  expect(devices).toMatchObject({ figure: "devices", fix: expect.stringContaining("PID namespace") });
  expect(`${slo.detail} ${slo.fix}`).toMatch(reason);
});
