import { describe, expect, it } from "vitest";
import type { Device } from "../../../../agent/model/device.ts";
import type { Snapshot } from "../../../../agent/model/snapshot.ts";
import { withGlance } from "../../../../agent/pipeline/findings/index.ts";
import { aHistogram, anAllocation, anEndpoint, aPod, aProcess, fakeNode, inPod } from "../../../support/fake-node.ts";

const kinds = ({ findings }: Snapshot) => findings.map(({ kind }) => kind);
const hot = { throttled: { hw_thermal: true } };

it("a reading that hovers at its threshold does not flap", () => {
  const node = fakeNode();
  const nvdec = (second: number) => (second < 20 || second % 60 > 40 ? 0.91 : second % 60 === 30 ? 0.2 : 0.87);
  node.run(300, (second) => ({ devices: [{ lanes: { sm: 0.2, nvdec: nvdec(second) } }] }));
  expect(node.snapshots.map(({ findings }) => findings.length).join("")).toBe("0".repeat(15) + "1".repeat(285));
  expect(node.snapshots.at(-1)!.findings[0].since).toBe(node.snapshots[0].time);
});

it("a pause of the agent does not count as time in which a cause held", () => {
  const node = fakeNode();
  node.run(2, { devices: [hot] });
  node.clock.advance(600_000);
  expect(kinds(node.run(1, { devices: [hot] }))).toEqual([]);
});

it("findings are listed worst first, and once for all ranks of an endpoint", () => {
  const full = { kvUsage: 1, requestsWaiting: 3 };
  const snapshot = fakeNode().run(20, (second) => ({
    devices: [{ utilization: 1, throttled: { power_cap: true } }, { up: false }],
    endpoints: [anEndpoint(second, {}, { ...full, rank: "0" }, { ...full, rank: "1" })],
  }));
  expect(kinds(snapshot)).toEqual(["device_down", "kv_pressure", "power_capped"]);
});

it("a glance adds what one reading shows plainly, and says that it is one reading", () => {
  const devices = [{ ...hot, utilization: 0 }, { up: false }];
  const { findings } = withGlance(fakeNode().run(2, { devices, allocations: [anAllocation(1)] }));
  expect(findings).toMatchObject([
    { kind: "device_down", device: "gpu1" },
    { kind: "thermal_throttle", device: "gpu0", evidence: expect.arrayContaining(["seen in one reading only"]) },
  ]);
});

it("an uncorrected ECC error clears with the reset, although the exported total stays", () => {
  const node = fakeNode();
  const errors = (uncorrected: number) => ({
    devices: [{ eccUncorrectedSinceReset: uncorrected, counters: { eccErrors: { uncorrected } } }],
  });
  expect(kinds(node.run(100, errors(2)))).toEqual(["ecc_uncorrected"]);
  const after = node.run(6, errors(0));
  expect([kinds(after), after.devices[0].counters.eccErrors]).toEqual([[], { uncorrected: 2 }]);
});

describe("the SLO state", () => {
  const stateOf = (slo: object | undefined, observed: number[], row: object = {}) =>
    fakeNode(slo).run(3, (second) => {
      const ttft = aHistogram(
        [0.25, 0.5, 1],
        observed.map((count) => count * second),
      );
      return { endpoints: [anEndpoint(second, {}, { latency: { ttft }, ...row })] };
    }).engines[0].slo;

  it.each<[string, string | undefined, object | undefined, number[], object?]>([
    ["without --slo", undefined, undefined, [100]],
    ["with exactly 95% within the limit", "met", { ttft: 0.5 }, [0, 95, 5]],
    ["with 94%", "violated", { ttft: 0.5 }, [0, 94, 6]],
    ["with a limit above p95's bucket", "met", { ttft: 0.3 }, [100]],
    ["with a limit inside p95's bucket", "unknown", { ttft: 0.3 }, [0, 100]],
    ["beyond the last bucket, which is the limit", "violated", { ttft: 1 }, [0, 0, 0, 100]],
    ["beyond the last bucket, as the limit is", "unknown", { ttft: 5 }, [0, 0, 0, 100]],
    ["without requests", "unknown", { ttft: 0.5 }, [0]],
    ["with one stage met and one not reported", "unknown", { ttft: 0.5, tpot: 0.05 }, [100]],
    ["with one stage violated and one not reported", "violated", { queue: 1, ttft: 0.25 }, [0, 100]],
    ["for a prefill worker, which has no tpot", "met", { ttft: 0.5, tpot: 0.05 }, [100], { role: "prefill" }],
  ])("%s is %s", (_case, expected, slo, observed, row) => {
    expect(stateOf(slo, observed, row)).toBe(expected);
  });
});

it("an hour of healthy load raises no warning", () => {
  let seed = 1;
  const around = (middle: number, spread: number) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return middle + spread * (2 * (seed / 2_147_483_647) - 1);
  };
  const link = { generation: 5, maxGeneration: 5, width: 16, maxWidth: 16 };
  const common = { pcie: link, powerLimitWatts: 700, counters: { xidErrors: { 13: 2 }, eccErrors: { corrected: 5 } } };
  // Training at the power cap, with a 40 s checkpoint every ten minutes and a thermal blip now and then.
  const trainer = (second: number, pid: number): Partial<Device> => {
    const saving = second % 600 > 560;
    return {
      ...common,
      utilization: saving ? 0 : around(0.97, 0.03),
      lanes: saving ? { sm: 0, tensor: 0 } : { sm: around(0.88, 0.08), tensor: around(0.6, 0.1), dram: 0.45 },
      powerWatts: saving ? 120 : around(690, 10),
      clockHertz: { core: around(1.7e9, 0.15e9) },
      throttled: { power_cap: !saving, sw_thermal: second % 97 === pid },
      processes: [{ pid, memoryBytes: 70e9 }],
    };
  };
  const decoder = (pid: number): Partial<Device> => {
    const lanes = { sm: around(0.65, 0.1), tensor: around(0.12, 0.05), dram: around(0.84, 0.05) };
    return { ...common, utilization: around(0.9, 0.05), lanes, powerWatts: 450, processes: [{ pid }] };
  };
  const pods = [aPod(1), aPod(2), aPod(3)];
  const owners = [1, 1, 1, 1, 2, 2, 3];
  const processes = [
    ...owners.map((owner, index) => aProcess(10 + index, { ...inPod(owner), ancestors: [owner] })),
    aProcess(2),
  ];

  const node = fakeNode({ ttft: 0.5, tpot: 0.05 });
  node.run(3600, (second) => {
    const read = second - (second % 5);
    // A surge fills the cache for ten seconds in every five minutes.
    const load = read % 300 < 10 ? { kvUsage: 0.98, requestsWaiting: 9 } : { kvUsage: 0.8, requestsWaiting: read % 2 };
    const latency = { ttft: aHistogram([0.5, 1], [49 * read, read]), tpot: aHistogram([0.05], [900 * read]) };
    return {
      devices: [
        ...[10, 11, 12, 13].map((pid) => trainer(second, pid)),
        ...[14, 15].map(decoder),
        { ...common, utilization: 0.3, lanes: { nvdec: around(0.94, 0.03) }, processes: [{ pid: 16 }] },
        { ...common, utilization: 0, pcie: { ...link, generation: 1 }, processes: [] },
      ],
      host: [{ cpuUtilization: around(0.5, 0.3), cpuBusiest: 1 }],
      endpoints: [anEndpoint(read, { pid: 2 }, { ...load, counters: { generatedTokens: 900 * read }, latency })],
      allocations: owners.map((owner, index) => anAllocation(owner, { uuid: `GPU-${index}` })),
      pods,
      processes,
    };
  });

  const seen = new Set(node.snapshots.flatMap(({ findings }) => findings.map((one) => `${one.severity} ${one.kind}`)));
  expect(seen).toEqual(
    new Set(["info xid_application", "info power_capped", "info memory_bandwidth_bound", "info decoder_bound"]),
  );
  expect(node.snapshots.at(-1)!.engines).toMatchObject([{ slo: "met", devices: ["GPU-4", "GPU-5"] }]);
});
