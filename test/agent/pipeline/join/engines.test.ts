import { describe, expect, it } from "vitest";
import type { EngineReading } from "../../../../agent/model/engine.ts";
import { noFacts } from "../../../../agent/model/source.ts";
import { createJoin } from "../../../../agent/pipeline/join/index.ts";
import { aDevice } from "../../../support/builders.ts";
import {
  aHistogram,
  anAllocation,
  anEndpoint,
  aPod,
  aProcess,
  fakeNode,
  inPod,
  type Scene,
} from "../../../support/fake-node.ts";

const gpu = (...pids: number[]) => {
  return { utilization: 0.9, powerWatts: 300, processes: pids.map((pid) => ({ pid, memoryBytes: 1000 })) };
};
const tokens = (generatedTokens: number, row: Partial<EngineReading> = {}) => ({
  counters: { generatedTokens },
  ...row,
});

// A server, its core process, and the core's two workers on the last two GPUs; a stranger on the first.
const tree = [
  aProcess(10),
  aProcess(11, { ancestors: [10, 1] }),
  aProcess(12, { ancestors: [11, 10, 1], name: "worker" }),
  aProcess(13, { ancestors: [11, 10, 1], name: "worker" }),
  aProcess(50),
];
const devices = [gpu(50), gpu(), gpu(12), gpu(13)];
const serving = (endpoints: (second: number) => Scene["endpoints"], scene: Scene = {}) =>
  fakeNode().run(31, (second) => ({ devices, processes: tree, endpoints: endpoints(second), ...scene }));
const plain = (second: number) => [anEndpoint(second, { pid: 10 }, tokens(1200 * second))];

describe("an engine's devices", () => {
  it("are those of its descendants, and so are its memory, time and energy", () => {
    const { engines, workloads } = serving(plain);
    expect(engines).toMatchObject([
      {
        devices: ["GPU-2", "GPU-3"],
        workload: workloads.find(({ name }) => name === "worker")!.id,
        memoryBytes: 2000,
        powerWatts: 600,
        activeSeconds: expect.closeTo(2 * 0.9 * 30),
        energyJoules: 600 * 30,
        rates: { generatedTokensPerSecond: 1200, joulesPerToken: 600 / 1200 },
      },
    ]);
  });

  it.each([
    ["has the PID of an ancestor that has ended", aProcess(10, { startTime: 5000 })],
    ["only forwards the port", aProcess(10, { name: "sshd" })],
  ])("are none when the listener %s", (_case, listener) => {
    const [engine] = serving(plain, { processes: [listener, ...tree.slice(1)] }).engines;
    expect([engine.devices, engine.energyJoules, engine.rates.joulesPerToken]).toEqual([[], undefined, undefined]);
  });

  it("include its siblings' under a launcher, and not under a shell", () => {
    const under = (launcher?: number) => [10, 12, 13].map((pid) => aProcess(pid, { ancestors: [5, 1], launcher }));
    expect(serving(plain, { processes: under(5) }).engines[0].devices).toEqual(["GPU-2", "GPU-3"]);
    expect(serving(plain, { processes: under() }).engines[0].devices).toEqual([]);
  });

  it("are those of its pod's container when it has no descendant on any", () => {
    const processes = [aProcess(10, inPod(1)), aProcess(12, inPod(1)), aProcess(13, inPod(2))];
    expect(serving(plain, { processes }).engines[0].devices).toEqual(["GPU-2"]);
  });

  it("are its pod's allocation when its process cannot be seen", () => {
    const endpoints = (second: number) => [anEndpoint(second, { namespace: "team", pod: "pod-1" }, tokens(second))];
    const allocations = [anAllocation(1, { uuid: "GPU-3" }), anAllocation(2)];
    const [engine] = serving(endpoints, { processes: [], allocations }).engines;
    expect([engine.devices, engine.energyJoules]).toEqual([["GPU-3"], undefined]);
  });

  it("are those of its pod when it is read through a proxy in another container", () => {
    const processes = [aProcess(10, { ...inPod(1), containerId: "f".repeat(64) }), aProcess(12, inPod(1))];
    const through = (indirect: boolean) =>
      serving((second) => [anEndpoint(second, { pid: 10, indirect }, tokens(second))], { processes, pods: [aPod(1)] });
    expect(through(true).engines).toMatchObject([{ devices: ["GPU-2"], powerWatts: 300 }]);
    expect(through(false).engines[0].devices).toEqual([]);
  });

  it.each([
    ["its process is not known", {}, [gpu(50)], "engine-process"],
    ["a device's process cannot be matched", { pid: 10 }, [gpu(99)], "device-processes"],
    ["it holds none", { pid: 10 }, [gpu(50)], undefined],
  ])("are unseen, or known to be none, when %s", (_case, endpoint, devices, expected) => {
    const [engine] = serving((second) => [anEndpoint(second, endpoint, tokens(second))], { devices }).engines;
    expect([engine.devices, engine.devicesUnseen]).toEqual([[], expected]);
  });

  it("give no energy when only some of them can be split", () => {
    const [engine] = serving(plain, { devices: [gpu(12, 50), gpu(13)] }).engines;
    expect([engine.energyJoules, engine.rates.joulesPerToken]).toEqual([undefined, undefined]);
  });
});

describe("energy counts once", () => {
  const energies = (...args: Parameters<typeof serving>) => serving(...args).engines.map((one) => one.energyJoules);

  it.each([10, 11])("with KVBM beside vLLM, listening in process %i", (pid) => {
    const kvbm = (second: number) => anEndpoint(second, { endpoint: "127.0.0.1:6880", pid }, { engine: "kvbm" });
    const { engines } = serving((second) => [kvbm(second), ...plain(second)]);
    expect(engines.map((one) => one.energyJoules)).toEqual([undefined, 18_000]);
    expect(engines[0].devices).toEqual(["GPU-2", "GPU-3"]);
  });

  it("for the row that generates tokens", () => {
    const endpoints = (second: number) => [anEndpoint(second, { pid: 10 }, { engine: "dynamo" }, tokens(second))];
    expect(energies(endpoints)).toEqual([undefined, 18_000]);
  });

  it("for an engine on two addresses", () => {
    const again = (second: number) => anEndpoint(second, { endpoint: "[::1]:8000", pid: 10 }, tokens(1200 * second));
    expect(energies((second) => [again(second), ...plain(second)])).toEqual([undefined, 18_000]);
  });

  it("for the nearer of a router and the engine that it started", () => {
    const inner = (second: number) => anEndpoint(second, { endpoint: "127.0.0.1:8001", pid: 11 }, tokens(second));
    expect(energies((second) => [...plain(second), inner(second)])).toEqual([undefined, 18_000]);
  });

  it("among ranks, by their tokens", () => {
    const { engines } = serving((second) => [
      anEndpoint(second, { pid: 10 }, tokens(900 * second, { rank: "0" }), tokens(300 * second, { rank: "1" })),
    ]);
    expect(engines).toMatchObject([
      { energyJoules: 13_500, memoryBytes: 1000, rates: { joulesPerToken: 0.5 } },
      { energyJoules: 4500, memoryBytes: 1000, rates: { joulesPerToken: 0.5 } },
    ]);
    expect(engines[0].id).not.toBe(engines[1].id);
  });
});

it("an engine takes its pod from its process, and that pod's role unless it states one", () => {
  const scene = { processes: [aProcess(10, inPod(1))], pods: [aPod(1, { role: "prefill" })] };
  const snapshot = serving((second) => [anEndpoint(second, { pid: 10 }, {}, { rank: "1", role: "decode" })], scene);
  const pod = { namespace: "team", pod: "pod-1" };
  expect(snapshot).toMatchObject({
    endpoints: [pod],
    engines: [{ ...pod, role: "prefill" }, { role: "decode" }],
    pods: [{ ...pod, role: "prefill" }],
  });
});

describe("rates", () => {
  /** The rates in every round, of an engine that is read each 5 s. */
  function ratesOf(rounds: number, row: (second: number) => Partial<EngineReading>, pid = (_second: number) => 10) {
    const node = fakeNode();
    node.run(rounds, (now) => {
      const second = now - (now % 5);
      return { devices, processes: tree, endpoints: [anEndpoint(second, { pid: pid(second) }, row(second))] };
    });
    return node.snapshots.map((snapshot) => snapshot.engines[0].rates);
  }

  it("start with the second reading, and never count what came before the first", () => {
    const rates = ratesOf(7, (second) => ({
      counters: {
        requests: 1e6 + 2 * second,
        promptTokens: 1e9 + 800 * second,
        generatedTokens: 1e9 + 100 * second,
        preemptions: 7,
        prefixQueryTokens: 1e9 + 800 * second,
        prefixHitTokens: 1e9 + 200 * second,
      },
      kvTransfers: [
        { from: "device", to: "host", blocks: 30 * second },
        { from: "device", to: "disk", blocks: 10 * second },
        { from: "host", to: "disk", blocks: 500 * second },
        { from: "disk", to: "device", blocks: 5 * second },
      ],
    }));
    expect(rates[4]).toEqual({});
    expect(rates[6]).toEqual({
      requestsPerSecond: 2,
      promptTokensPerSecond: 800,
      generatedTokensPerSecond: 100,
      preemptionsPerSecond: 0,
      offloadBlocksPerSecond: 40,
      onboardBlocksPerSecond: 5,
      prefixHitRatio: 0.25,
      joulesPerToken: 6,
    });
  });

  it.each<[string, (second: number) => Partial<EngineReading>, ((second: number) => number)?]>([
    ["its counters start again", (second) => tokens(second < 20 ? 1e9 + 100 * second : 100 * (second - 19))],
    [
      "a counter is missing for a while",
      (second) => (second === 20 ? {} : tokens(100 * second + (second > 20 ? 1e9 : 0))),
    ],
    [
      "another process takes the port",
      (second) => tokens(100 * second + (second < 20 ? 0 : 1e9)),
      (s) => (s < 20 ? 10 : 11),
    ],
  ])("show no burst when %s", (_case, row, pid) => {
    const seen = ratesOf(60, row, pid).map((rates) => rates.generatedTokensPerSecond);
    expect(new Set(seen)).toEqual(new Set([undefined, 100]));
    expect([seen[20], seen[59]]).toEqual([undefined, 100]);
  });

  it("of an idle engine are 0, with no ratio and no percentile", () => {
    const counters = { generatedTokens: 500, prefixQueryTokens: 9, prefixHitTokens: 3 };
    const rates = ratesOf(30, () => ({ counters, latency: { ttft: aHistogram([1], [4]) } }));
    expect(rates.at(-1)).toEqual({ generatedTokensPerSecond: 0 });
  });

  it("take p95 from recent requests only", () => {
    // A slow past; then of each 100 requests 90 take up to 0.1 s and 10 up to 0.5 s, so the 95th is halfway.
    const rates = ratesOf(61, (second) => {
      const [slow, quick] = [Math.min(second, 30), Math.max(0, second - 30)];
      return { latency: { ttft: aHistogram([0.1, 0.5, 2], [90 * quick, 10 * quick, 0, 1e6 + 100 * slow]) } };
    });
    expect(rates[30].p95Seconds).toEqual({ ttft: 2 });
    expect(rates[60].p95Seconds).toEqual({ ttft: expect.closeTo(0.3) });
  });

  it("give no p95 across a change of buckets", () => {
    const rates = ratesOf(6, (second) => ({ latency: { e2e: aHistogram(second ? [1, 9] : [1, 2], [second, 1]) } }));
    expect(rates[5].p95Seconds).toBeUndefined();
  });
});

it("the join changes none of its input", () => {
  const frozen = <T>(value: T): T => {
    if (typeof value === "object" && value) Object.values(Object.freeze(value)).forEach(frozen);
    return value;
  };
  const join = createJoin(1000);
  const real = frozen(devices.map((device, index) => aDevice({ index, ...device })));
  const processes = tree.map((process) => ({ ...process, ...inPod(1) }));
  const facts = frozen({
    ...noFacts(),
    processes,
    pods: [aPod(1)],
    allocations: [anAllocation(1)],
    endpoints: plain(0),
  });
  expect(join(real, facts, 0).engines[0]).toMatchObject({ pod: "pod-1", powerWatts: 600 });
});

it.each([
  ["nothing suggests a split", [{}], undefined, ["both"]],
  ["a sign names no side", [{ role: "unclear" }], undefined, [undefined]],
  ["its pod names the side", [{ role: "unclear" }], "decode", ["decode"]],
  ["its pod has a role that we do not know", [{}], "unclear", [undefined]],
  ["only one of its rows names the side", [{}, { rank: "1", role: "prefill" }], undefined, ["prefill", "prefill"]],
  ["a cache manager works beside it", [{}, { engine: "lmcache" }], undefined, [undefined, undefined]],
] as const)("the role of an engine when %s", (_when, rows, role, expected) => {
  const scene = { processes: [aProcess(10, inPod(1))], pods: [aPod(1, { role })] };
  const snapshot = serving((second) => [anEndpoint(second, { pid: 10 }, ...rows)], scene);
  expect(snapshot.engines.map((engine) => engine.role)).toEqual(expected);
  expect(JSON.stringify(snapshot)).not.toContain("unclear");
});

it("engines behind two ports of one proxy do not share a role", () => {
  const behind = (second: number, port: number, row: Partial<EngineReading>) =>
    anEndpoint(second, { endpoint: `127.0.0.1:${port}`, pid: 10, indirect: true }, row);
  const { engines } = serving((second) => [behind(second, 8000, { role: "decode" }), behind(second, 8001, {})]);
  expect(engines.map(({ role }) => role)).toEqual(["decode", "both"]);
});
