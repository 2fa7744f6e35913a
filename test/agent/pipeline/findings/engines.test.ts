import { expect, it } from "vitest";
import type { Device } from "../../../../agent/model/device.ts";
import type { EndpointSample } from "../../../../agent/model/endpoint.ts";
import type { EngineReading } from "../../../../agent/model/engine.ts";
import { missingFigures } from "../../../../agent/model/missing-figures.ts";
import { noFacts } from "../../../../agent/model/source.ts";
import { withGlance } from "../../../../agent/pipeline/findings/index.ts";
import { createPipeline } from "../../../../agent/pipeline/index.ts";
import { aDevice, fakeClock } from "../../../support/builders.ts";
import { anEndpoint, aProcess, fakeNode } from "../../../support/fake-node.ts";

it.each<[Partial<EngineReading>, RegExp]>([
  [{ slots: 8, kvUsage: 0.4 }, /slots are taken.*--max-num-seqs/],
  [{ slots: 8, kvUsage: 0.97 }, /KV cache is full.*--gpu-memory-utilization/],
  [{ slots: 64, kvUsage: 0.4 }, /for compute, since.*--max-num-batched-tokens/],
  [{ kvUsage: 0.4 }, /for compute or for slots.*--max-num-seqs.*--max-num-batched-tokens/],
  [{ engine: "sglang", slots: 8 }, /slots are taken.*--max-running-requests/],
  [{ engine: "llamacpp" }, /slots are taken.*--parallel/],
  [{ engine: "tgi" }, /figures do not show.*--max-batch-size/],
])("a queue at %j names its limit and the flag", (row, expected) => {
  const { findings } = fakeNode().run(32, (second) => ({
    endpoints: [anEndpoint(second, {}, { requestsRunning: 8, requestsWaiting: 20, ...row })],
  }));
  const { summary, advice } = findings.find(({ kind }) => kind === "engine_queueing")!;
  expect(`${summary} ${advice}`).toMatch(expected);
});

it.each([
  [{ slots: 32, requestsWaiting: 1 }, []],
  [{ slots: 32, requestsWaiting: 20 }, ["engine_queueing"]],
  [{ slots: 2, requestsWaiting: 1 }, ["engine_queueing"]],
])("one reading of 2 running requests and %j shows %j", (row, kinds) => {
  const snapshot = fakeNode().run(1, { endpoints: [anEndpoint(0, {}, { requestsRunning: 2, kvUsage: 0.3, ...row })] });
  expect(withGlance(snapshot).findings.map(({ kind }) => kind)).toEqual(kinds);
});

const IDLE = { utilization: 0 };
const WORKING = { utilization: 1, memoryUtilization: 0.4, powerWatts: 600, powerLimitWatts: 700 };
const SPINNING = { ...WORKING, memoryUtilization: 0, powerWatts: 130 };
const AT_END: Partial<EngineReading> = { countedAtEnd: ["generatedTokens"] };
const BATCHES = { counters: { generatedTokens: 9, progress: 9 } };

/** The second at which a stall is first raised. The engine is read every 5 s, and has 4 requests unless a row says otherwise. */
function stalledAt(rounds: number, device: (second: number) => object, row: (second: number) => object) {
  const node = fakeNode();
  node.run(rounds, (second) => {
    const readAt = second - (second % 5);
    const reading = { requestsRunning: 4, counters: { generatedTokens: 9 }, ...row(readAt) };
    return {
      devices: [{ ...device(second), processes: [{ pid: 10 }] }],
      processes: [aProcess(10)],
      endpoints: [anEndpoint(readAt, { pid: 10 }, reading)],
    };
  });
  const first = node.snapshots.findIndex(({ findings }) => findings.some(({ kind }) => kind === "engine_stalled"));
  return first < 0 ? undefined : first;
}

it.each<[string, object, Partial<EngineReading>, number]>([
  ["vLLM on an idle GPU", IDLE, {}, 20],
  ["vLLM in a collective that hangs", SPINNING, {}, 20],
  ["vLLM on a GPU that computes", WORKING, {}, 125],
  ["vLLM on a GPU that draws much power without reading memory", { ...SPINNING, powerWatts: 600 }, {}, 125],
  ["SGLang on an idle GPU", IDLE, { engine: "sglang" }, 25],
  ["TensorRT-LLM in a collective that hangs", SPINNING, { engine: "trtllm", ...AT_END }, 25],
  ["TGI on a GPU that computes", WORKING, { engine: "tgi", ...AT_END, ...BATCHES }, 65],
  ["llama.cpp that computes no batch", WORKING, { engine: "llamacpp", ...AT_END, ...BATCHES }, 20],
  ["a decode worker that awaits blocks", IDLE, { requestsRunning: 0, requestsWaiting: 1, requestsAwaitingKv: 1 }, 130],
])("%s is stalled after its time", (_case, device, row, seconds) => {
  expect(
    stalledAt(
      seconds + 1,
      () => device,
      () => row,
    ),
  ).toBe(seconds);
});

it.each<[string, (second: number) => object, (second: number) => object]>([
  [
    "a long reply on a GPU that reads as idle for some seconds",
    (second) => (second % 50 > 42 ? IDLE : WORKING),
    () => ({ engine: "trtllm", ...AT_END }),
  ],
  [
    "a long prompt that llama.cpp reads on the CPU",
    () => IDLE,
    (second) => ({ engine: "llamacpp", counters: { generatedTokens: 9, progress: second } }),
  ],
  [
    "SGLang, whose gauge shows its ended requests for another 30 s",
    () => IDLE,
    (second) => {
      const counters = { generatedTokens: Math.min(second, 5), requests: second < 5 ? 0 : 4 };
      return { engine: "sglang", requestsRunning: second <= 35 ? 4 : 0, counters };
    },
  ],
])("%s is no stall", (_case, device, row) => {
  expect(stalledAt(150, device, row)).toBeUndefined();
});

it("an idle TensorRT-LLM, whose gauges still show its last requests, has no finding and says why they may be old", () => {
  const row = { engine: "trtllm", requestsRunning: 2, requestsWaiting: 9, counters: { generatedTokens: 9 }, ...AT_END };
  const node = fakeNode();
  const last = node.run(90, (second) => ({
    devices: [{ ...IDLE, processes: [{ pid: 10 }] }],
    processes: [aProcess(10)],
    endpoints: [anEndpoint(second, { pid: 10 }, row)],
  }));
  expect(node.snapshots.flatMap(({ findings }) => findings)).toEqual([]);
  expect(missingFigures(last)).toContainEqual(
    expect.objectContaining({ detail: expect.stringMatching(/may be idle/) }),
  );
});

it("a silent llama.cpp that keeps computing is told of at once, and is a warning after five minutes", () => {
  const node = fakeNode();
  const silent = anEndpoint(0, { up: false, engine: "llamacpp", failure: "silent", lastUpAt: 0, computing: true });
  expect(node.run(16, { endpoints: [silent] }).findings).toMatchObject([{ kind: "engine_down", severity: "info" }]);
  expect(node.run(290, { endpoints: [silent] }).findings).toMatchObject([{ kind: "engine_down", severity: "warning" }]);
});

it("an engine that was already hung when the agent started is down after five minutes", () => {
  const node = fakeNode();
  const hung = { endpoints: [anEndpoint(0, { up: false, engine: "vllm", failure: "silent" })] };
  expect(node.run(300, hung).findings).toEqual([]);
  expect(node.run(1, hung).findings).toMatchObject([{ kind: "engine_down" }]);
});

/** A server with slots and a queue, stepped each 5 s. A request reads its prompt, and then makes 30 tokens a second. */
function server(slots: number) {
  const requests: { prefillSeconds: number; decodeSeconds: number; tokens: number }[] = [];
  const totals = { requests: 0, live: 0, ended: 0 };
  return (arrivals: number, prefillSeconds: number, decodeSeconds: number) => {
    for (const request of requests.slice(0, slots)) {
      request.prefillSeconds -= 5;
      if (request.prefillSeconds >= 0) continue;
      request.decodeSeconds -= 5;
      request.tokens += 150;
      totals.live += 150;
      if (request.decodeSeconds > 0) continue;
      requests.splice(requests.indexOf(request), 1);
      totals.requests++;
      totals.ended += request.tokens;
    }
    for (let count = 0; count < arrivals; count++) requests.push({ prefillSeconds, decodeSeconds, tokens: 0 });
    const requestsRunning = Math.min(slots, requests.length);
    return { load: { slots, requestsRunning, requestsWaiting: requests.length - requestsRunning }, ...totals };
  };
}

it("an hour of healthy, bursty serving raises no warning", () => {
  const clock = fakeClock();
  const pipeline = createPipeline({ intervalMs: 5000, demo: false, clock });
  const [chat, documents, essays, sleeper, rolled] = [server(16), server(4), server(4), server(2), server(8)];
  const warnings = new Set<string>();
  const most = { waiting: 0, standstill: 0 };

  for (let second = 0; second < 3600; second += 5) {
    const endpoints: EndpointSample[] = [];
    const devices: Partial<Device>[] = [];
    const add = (pid: number, row: Partial<EngineReading>, fields = {}) => {
      const sample = anEndpoint(second, { endpoint: `10.0.0.${pid}:8000`, pid, engine: "vllm", ...fields }, row);
      endpoints.push(sample.endpoint.up ? sample : { ...sample, engines: [] });
      devices.push({ utilization: row.requestsRunning ? 0.9 : 0, processes: row.asleep ? [] : [{ pid }] });
    };
    const counted = ({ load, live, requests }: ReturnType<typeof chat>) => {
      return { ...load, counters: { generatedTokens: live, requests } };
    };

    // Three times its slots arrive at once, and now and then a reading times out or a KV transfer fails.
    const burst = counted(chat(second % 120 === 0 ? 48 : 1, 0, 10));
    const transfers = { peerTransfers: burst.counters.requests, peerTransferFailures: Math.floor(second / 700) };
    const hiccup = second % 600 === 300 ? { up: false, failure: "silent", lastUpAt: 1000 * (second - 5) } : {};
    add(10, { ...burst, counters: { ...burst.counters, ...transfers } }, hiccup);
    // A prompt takes 90 s, in which no figure moves.
    add(11, { ...counted(documents(second % 300 === 0 ? 1 : 0, 90, 10)), kvUsage: 0.5 });
    // A reply takes 5 minutes, and is counted at its end.
    const { load, ended } = essays(second % 400 === 0 ? 2 : 0, 5, 300);
    add(12, { engine: "tgi", ...load, counters: { generatedTokens: ended }, countedAtEnd: ["generatedTokens"] });
    const woken = counted(sleeper(second % 900 === 5 ? 1 : 0, 10, 20));
    add(13, { engine: "llamacpp", ...woken, asleep: second % 900 > 100 });
    // One pod is deleted in good order, and its successor answers 503 for the 4 minutes in which it loads.
    const replica = counted(rolled(1, 0, 10));
    if (second < 1800) add(14, replica);
    else add(15, replica, second < 2040 ? { up: false, failure: "error" } : {});

    const { findings, engines } = pipeline(
      {
        ...noFacts(),
        endpoints,
        processes: [10, 11, 12, 13, 14, 15].map((pid) => aProcess(pid)),
        devices: devices.map((device, index) => ({ at: clock.now(), device: aDevice({ index, ...device }) })),
      },
      [],
    );
    for (const { severity, summary } of findings) if (severity !== "info") warnings.add(summary);
    for (const { requestsWaiting = 0, rates } of engines) {
      most.waiting = Math.max(most.waiting, requestsWaiting);
      most.standstill = Math.max(most.standstill, rates.standstillSeconds ?? 0);
    }
    clock.advance(5000);
  }

  expect([...warnings]).toEqual([]);
  expect(most.waiting).toBeGreaterThanOrEqual(32);
  expect(most.standstill).toBeGreaterThanOrEqual(300);
});
