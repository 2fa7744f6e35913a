import { describe, expect, it } from "vitest";
import type { Device } from "../../../../agent/model/device.ts";
import type { Endpoint } from "../../../../agent/model/endpoint.ts";
import type { EngineReading } from "../../../../agent/model/engine.ts";
import { FINDING_KINDS, type Severity } from "../../../../agent/model/finding.ts";
import type { Host } from "../../../../agent/model/host.ts";
import { RULES } from "../../../../agent/pipeline/findings/rules/index.ts";
import { aHistogram, anAllocation, anEndpoint, aProcess, fakeNode, type Scene } from "../../../support/fake-node.ts";

type Play = Scene | ((second: number) => Scene);
const GIB = 2 ** 30;

const gpu = (device: Partial<Device>, host: Host = {}): Scene => ({ devices: [device], host: [host] });
const allocated = (device: Partial<Device>, partition?: string): Scene => {
  return { devices: [device], allocations: [anAllocation(1, { partition })] };
};
const link = (pcie: Device["pcie"], device: Partial<Device> = {}) =>
  gpu({ utilization: 0.9, pcie: { generation: 5, maxGeneration: 5, width: 16, maxWidth: 16, ...pcie }, ...device });
const engine = (row: (second: number) => Partial<EngineReading>): Play => {
  return (second) => ({ endpoints: [anEndpoint(second, {}, row(second))] });
};
/** Each second's requests, by whether their first token took up to 0.25, 0.5 or 1 s. */
const ttft = (...observed: number[]) =>
  engine((second) => ({
    latency: {
      ttft: aHistogram(
        [0.25, 0.5, 1],
        observed.map((count) => count * second),
      ),
    },
  }));
const served = (tokensPerSecond: number, requestsRunning = 0): Play => {
  return (second) => ({
    ...allocated({ utilization: 0, processes: [{ pid: 10 }] }),
    processes: [aProcess(10)],
    endpoints: [
      anEndpoint(second, { pid: 10 }, { requestsRunning, counters: { generatedTokens: tokensPerSecond * second } }),
    ],
  });
};
const down = (fields: Partial<Endpoint>): Play => {
  return (second) => ({
    endpoints: [anEndpoint(second, { up: false, engine: "vllm", detail: "no answer", ...fields })],
  });
};
const frozen = { requestsRunning: 4, kvUsage: 0.3, counters: { generatedTokens: 500 } };
/** An engine in process 10, on a node whose one GPU lists these processes. */
const beside = (processes: Device["processes"], row: Partial<EngineReading>): Play => {
  return (second) => ({
    devices: [{ processes }],
    processes: [aProcess(10), aProcess(50)],
    endpoints: [anEndpoint(second, { pid: 10 }, row)],
  });
};
/** Four GPUs of one job, of which the first differs. */
const job = (first: Partial<Device>, identity: object = { slurmJob: "1" }): Scene => ({
  devices: [first, {}, {}, {}].map((own, pid) => {
    return { utilization: 0.95, clockHertz: { core: 1.98e9 }, powerLimitWatts: 700, processes: [{ pid }], ...own };
  }),
  processes: [0, 1, 2, 3].map((pid) => aProcess(pid, identity)),
});
const mig = (...instances: object[]) => ({
  partitions: instances.map((instance, index) => ({ partition: `${index}`, uuids: [], ...instance })),
});
const slow = { clockHertz: { core: 1.2e9 } };

const CASES: Record<string, { raises: Record<string, [Severity, Play]>; near: Record<string, Play> }> = {
  device_down: {
    raises: { "a lost GPU": ["critical", gpu({ up: false, downReason: "it fell off the bus" })] },
    near: { "a GPU without readings": gpu({}), "a stuck driver": gpu({ up: false, downCause: "driver" }) },
  },
  driver_stuck: {
    raises: { "a stuck driver": ["critical", gpu({ up: false, downCause: "driver", downReason: "it is stuck" })] },
    near: { "a lost GPU": gpu({ up: false, downReason: "it fell off the bus" }) },
  },
  ecc_uncorrected: {
    raises: {
      "an uncorrected error": ["critical", gpu({ eccUncorrectedSinceReset: 2 })],
      "a row that awaits a reset": ["critical", gpu({ remappedRows: { uncorrected: 1, pending: true } })],
      "a failed remapping": ["critical", gpu({ remappedRows: { failed: true } })],
    },
    near: {
      "corrected errors": gpu({
        eccUncorrectedSinceReset: 0,
        counters: { eccErrors: { corrected: 900, uncorrected: 0 } },
      }),
      "a row that was remapped": gpu({ remappedRows: { uncorrected: 1, pending: false, failed: false } }),
    },
  },
  thermal_throttle: {
    raises: {
      "steady throttling": ["warning", gpu({ throttled: { hw_thermal: true } })],
      "throttling in two seconds of three": ["warning", (s) => gpu({ throttled: { sw_thermal: s % 3 > 0 } })],
    },
    near: {
      "heat without throttling": gpu({ temperatureCelsius: { core: 86 }, throttled: { sw_thermal: false } }),
      "three seconds a minute": (second) => gpu({ throttled: { sw_thermal: second % 60 < 3 } }),
      "a cool, idle GPU": gpu({ utilization: 0, temperatureCelsius: { core: 40 }, throttled: { sw_thermal: true } }),
    },
  },
  power_capped: {
    raises: {
      "a busy GPU at its cap": ["info", gpu({ utilization: 1, throttled: { power_cap: true } })],
      "the power brake": ["warning", gpu({ throttled: { power_brake: true } })],
    },
    near: {
      "high power": gpu({ utilization: 1, powerWatts: 690, powerLimitWatts: 700, throttled: { power_cap: false } }),
      "an idle GPU": gpu({ utilization: 0, powerWatts: 70, powerLimitWatts: 700, throttled: { power_cap: true } }),
    },
  },
  pcie_degraded: {
    raises: {
      "x8 of x16": ["warning", link({ width: 8 })],
      "generation 3 of 5": ["warning", link({ generation: 3 })],
      "a T4 at x4": ["warning", link({ width: 4 }, { model: "Tesla T4" })],
    },
    near: {
      "an idle link": link({ generation: 1 }, { utilization: 0 }),
      "light work in a saving state": link({ generation: 1 }, { utilization: 0.35, performanceState: 8 }),
      "a T4 at x8": link({ width: 8 }, { model: "Tesla T4" }),
      "unified memory": link({ generation: 1, width: 1 }, { memoryKind: "unified" }),
      "a GPU with C2C": link({ generation: 4, width: 1 }, { cpuLink: "c2c" }),
      "unknown maxima": link({ width: 4, maxWidth: undefined, maxGeneration: undefined }),
    },
  },
  allocated_idle: {
    raises: {
      "an unused allocation": ["warning", allocated({ utilization: 0, processes: [] })],
      "unused cores of an NPU": ["warning", allocated({ utilization: 0 }, "0-1")],
      "an idle MIG instance": ["warning", allocated(mig({ lanes: { sm: 0.9 } }, { lanes: { sm: 0 } }), "1")],
      "an empty MIG instance": ["warning", allocated(mig({ memoryUsedBytes: 13 * 2 ** 20 }), "0")],
      "an engine without requests": ["info", served(0)],
      "an engine that hangs on its requests": ["warning", served(0, 8)],
      "a forgotten notebook": ["info", gpu({ utilization: 0, processes: [{ pid: 7, memoryBytes: 30 * GIB }] })],
    },
    near: {
      "a free GPU": gpu({ utilization: 0, processes: [] }),
      "a display server": gpu({ utilization: 0, processes: [{ pid: 7, memoryBytes: 0.2 * GIB }] }),
      "a burst every four minutes": (second) => allocated({ utilization: second % 240 === 0 ? 0.5 : 0 }),
      "video work": allocated({ utilization: 0, lanes: { nvdec: 0.3 } }),
      "an engine with a trickle of requests": served(2),
      "no utilization": allocated({}),
      "a busy MIG instance": allocated(mig({ lanes: { sm: 0.9 } }, { lanes: { sm: 0 } }), "0"),
      "holders that take turns": (s) => ({
        ...gpu({ utilization: 0 }),
        allocations: [anAllocation(Math.floor(s / 200))],
      }),
    },
  },
  kv_pressure: {
    raises: {
      "a full cache and a queue": ["warning", engine(() => ({ kvUsage: 0.97, requestsWaiting: 12 }))],
      preemptions: ["warning", engine((second) => ({ kvUsage: 0.97, counters: { preemptions: second } }))],
    },
    near: {
      "a full cache that holds nobody up": engine(() => ({
        kvUsage: 0.97,
        requestsWaiting: 0,
        counters: { preemptions: 9 },
      })),
      "a queue with room in the cache": engine(() => ({ kvUsage: 0.88, requestsWaiting: 12 })),
      "no KV usage": engine(() => ({ requestsWaiting: 12 })),
    },
  },
  engine_down: {
    raises: {
      "an engine that has exited": ["warning", down({ failure: "gone", lastUpAt: 0 })],
      "one that hangs": ["warning", down({ failure: "silent", lastUpAt: 0, pid: 7, namespace: "a", pod: "b" })],
      "one that answers 500": ["warning", down({ failure: "error", lastUpAt: 0 })],
    },
    near: {
      "one that is loading": down({ failure: "error" }),
      "one that has been silent for the first two minutes": down({ failure: "silent" }),
      "a program that is no engine": down({ failure: "gone", lastUpAt: 0, engine: undefined }),
    },
  },
  engine_stalled: {
    raises: {
      "requests and no token": ["warning", engine(() => frozen)],
      "requests on an idle GPU": ["warning", served(0, 4)],
      "a queue that nothing serves": ["warning", engine(() => ({ ...frozen, requestsRunning: 0, requestsWaiting: 9 }))],
    },
    near: {
      "no requests": served(0),
      "slow tokens": served(1, 4),
      "a prompt that fills the cache": engine((second) => ({ ...frozen, kvUsage: second / 1000 })),
      embeddings: engine((second) => ({ ...frozen, counters: { generatedTokens: 0, promptTokens: second } })),
      "a long reply that is counted at its end": engine(() => ({ ...frozen, countedAtEnd: ["generatedTokens"] })),
      "no token counter": engine(() => ({ requestsRunning: 4 })),
      "a sleeping engine": engine(() => ({ ...frozen, asleep: true })),
    },
  },
  kv_transfer_failing: {
    raises: {
      "one failure in ten": [
        "warning",
        engine((t) => ({ counters: { peerTransfers: 9 * t, peerTransferFailures: t } })),
      ],
      "blocks that expire": ["warning", engine((t) => ({ counters: { requests: t, peerExpiredRequests: t } }))],
    },
    near: {
      "old failures": engine((t) => ({ counters: { peerTransfers: t, peerTransferFailures: 50 } })),
      "one failure": engine((t) => ({ counters: { peerTransfers: 0, peerTransferFailures: t > 9 ? 1 : 0 } })),
      "one in a thousand": engine((t) => ({ counters: { peerTransfers: 999 * t, peerTransferFailures: t } })),
    },
  },
  engine_queueing: {
    raises: { "a standing queue": ["warning", engine(() => ({ requestsRunning: 8, requestsWaiting: 5 }))] },
    near: {
      "bursts of 20 s": engine((second) => ({ requestsRunning: 8, requestsWaiting: second % 30 < 20 ? 30 : 0 })),
      "a few beside hundreds": engine(() => ({ requestsRunning: 200, requestsWaiting: 3 })),
      "waits of 50 ms": engine((t) => ({ requestsRunning: 8, requestsWaiting: 5, counters: { requests: 100 * t } })),
      "KV blocks on their way": engine(() => ({ requestsRunning: 8, requestsWaiting: 5, requestsAwaitingKv: 5 })),
    },
  },
  engine_on_cpu: {
    raises: {
      "a flag": ["info", beside([], { engine: "llamacpp", cpuSetting: "--n-gpu-layers 0" })],
      "an empty variable": ["warning", beside([], { cpuSetting: "CUDA_VISIBLE_DEVICES=" })],
      "a build without CUDA": ["warning", beside([{ pid: 50 }], { engine: "llamacpp" })],
      "a model that half fits": ["warning", beside([{ pid: 10 }], { modelBytes: 8e9, modelDeviceBytes: 4e9 })],
    },
    near: {
      "a node without accelerators": engine(() => ({ engine: "llamacpp", cpuSetting: "--n-gpu-layers 0" })),
      "an engine on its GPU": beside([{ pid: 10 }], { engine: "llamacpp" }),
      "an empty variable on an NPU": beside([{ pid: 10 }], { cpuSetting: "CUDA_VISIBLE_DEVICES=" }),
      "processes that are not listed": beside(undefined, { engine: "llamacpp" }),
      "workers that Ray may have started": beside([{ pid: 50 }], { counters: { generatedTokens: 9 } }),
      "a sleeping server": beside([], { engine: "llamacpp", asleep: true }),
      "a model that fits": beside([], { modelBytes: 8e9, modelDeviceBytes: 8e9 }),
    },
  },
  decoder_bound: {
    raises: {
      "a saturated decoder": ["info", gpu({ utilization: 0.3, lanes: { nvdec: 0.97 } })],
      "a saturated JPEG decoder": ["info", gpu({ utilization: 0.3, lanes: { nvjpg: 0.97 } })],
    },
    near: {
      "a decoder with room": gpu({ utilization: 0.3, lanes: { nvdec: 0.88 } }),
      "compute that is as busy": gpu({ lanes: { nvdec: 0.97, sm: 0.9 } }),
      "unknown compute": gpu({ lanes: { nvdec: 0.97 } }),
    },
  },
  encoder_bound: {
    raises: { "a saturated encoder": ["info", gpu({ lanes: { nvenc: 0.97, sm: 0.1 } })] },
    near: { "an encoder with room": gpu({ lanes: { nvenc: 0.72, nvdec: 0.97, sm: 0.1 } }) },
  },
  memory_bandwidth_bound: {
    raises: { decoding: ["info", gpu({ lanes: { dram: 0.85, sm: 0.7, tensor: 0.12 } })] },
    near: {
      "busy tensor cores": gpu({ lanes: { dram: 0.85, sm: 0.95, tensor: 0.75 } }),
      "the vendor's memory figure": gpu({ utilization: 1, memoryUtilization: 1 }),
    },
  },
  host_bound: {
    raises: {
      "saturated CPUs": ["info", gpu({ utilization: 0.3 }, { cpuUtilization: 0.97 })],
      "one saturated CPU": ["info", gpu({ utilization: 0.3 }, { cpuUtilization: 0.1, cpuBusiest: 1 })],
      "slow disks": ["info", gpu({ utilization: 0.3 }, { cpuIowait: 0.35 })],
    },
    near: {
      "a saturated JPEG decoder": gpu({ utilization: 0.3, lanes: { nvjpg: 0.97 } }, { cpuUtilization: 0.95 }),
      "a GPU that keeps busy": gpu({ utilization: 0.95 }, { cpuUtilization: 0.97 }),
      "an unused GPU": gpu({ utilization: 0 }, { cpuUtilization: 0.97 }),
      "a host with room": gpu({ utilization: 0.3 }, { cpuUtilization: 0.6, cpuBusiest: 0.8 }),
      "a thread that polls another GPU": {
        devices: [{ utilization: 0.3 }, { utilization: 1 }],
        host: [{ cpuBusiest: 1 }],
      },
    },
  },
  tensor_unused: {
    raises: { "FP32 training": ["info", gpu({ lanes: { sm: 0.9, tensor: 0, fp32: 0.6 } })] },
    near: {
      "mixed precision": gpu({ lanes: { sm: 0.9, tensor: 0.1, fp32: 0.6 } }),
      "a simulation in FP64": gpu({ lanes: { sm: 0.9, tensor: 0, fp32: 0.2, fp64: 0.6 } }),
      "no tensor lane": gpu({ utilization: 1, lanes: { sm: 0.9, fp32: 0.6 } }),
    },
  },
  straggler: {
    raises: {
      "a slow clock": ["warning", job(slow)],
      "a low power limit": ["warning", job({ ...slow, powerLimitWatts: 300, throttled: { power_cap: true } })],
      "the power limit that all share": ["info", job({ ...slow, throttled: { power_cap: true } })],
      "a slow clock among processes of one name": ["info", job(slow, { name: "python3" })],
      "little work": ["info", job({ utilization: 0.4 })],
    },
    near: {
      "a slightly slower clock": job({ clockHertz: { core: 1.7e9 } }),
      "separate jobs": job(slow, {}),
      "another model": job({ ...slow, model: "Tesla T4" }),
      "no readings": job({ utilization: undefined, clockHertz: undefined }),
    },
  },
  slo_violated: {
    raises: { "a tenth of requests too slow": ["warning", ttft(80, 10, 10)] },
    near: {
      "a twenty-fifth too slow": ttft(86, 10, 4),
      "no requests": ttft(0, 0, 0),
      "one slow request": engine((second) => ({ latency: { ttft: aHistogram([0.5, 1], [0, second > 9 ? 1 : 0]) } })),
    },
  },
};

it("every kind has one rule", () => {
  expect(RULES.map((rule) => rule.kind)).toEqual(FINDING_KINDS);
});

/** These rest on what the node remembers, and are tested in ../verdict/. */
const OF_THE_VERDICT = /^(s?xid_|recovery_|device_missing|driver_absent|fabric_|nvlink_|network_port_)/;

describe.each(RULES.filter(({ kind }) => !OF_THE_VERDICT.test(kind)))(
  "$kind",
  ({ kind, holdSeconds, clearSeconds }) => {
    const play = (scene: Play) => {
      const node = fakeNode({ ttft: 0.5 });
      node.run(holdSeconds * 2 + 70, scene);
      const found = () => node.snapshots.map(({ findings }) => findings.filter((finding) => finding.kind === kind));
      return { node, found };
    };

    it.each(Object.entries(CASES[kind].raises))("is raised by %s, stays, and clears", (_name, [severity, scene]) => {
      const { node, found } = play(scene);
      const counts = found().map((findings) => findings.length);
      expect(counts.join("")).toMatch(new RegExp(`^0{${holdSeconds},}1+$`));
      const [finding] = found().at(-1)!;
      expect(finding).toMatchObject({ severity, advice: expect.stringMatching(/\w\.$/) });
      expect(finding.summary).toContain(finding.endpoint ?? "gpu0");
      expect(finding.evidence.length).toBeGreaterThan(0);
      expect(JSON.stringify(finding)).not.toMatch(/undefined|NaN|–/);

      node.run(clearSeconds, { devices: [{}, {}, {}, {}] });
      expect(found().at(-1)).toEqual([]);
    });

    it.each(Object.entries(CASES[kind].near))("is not raised by %s", (_name, scene) => {
      expect(play(scene).found().flat()).toEqual([]);
    });
  },
);
