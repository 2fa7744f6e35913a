import { describe, expect, it } from "vitest";
import type { Device } from "../../../agent/model/device.ts";
import type { Snapshot } from "../../../agent/model/snapshot.ts";
import { SamplingPace } from "../../../apps/run/job/pace.ts";
import { Usage } from "../../../apps/run/usage/usage.ts";
import { aDevice } from "../../support/builders.ts";

const GIB = 2 ** 30;
const JOB = 10;
const isOwn = ({ pid }: { pid: number }) => pid === JOB;

function snapshotAt(at: number, readings: Partial<Device>, driverSeconds = 0) {
  const device = { ...aDevice(), up: true, counters: {}, ...readings };
  const sources = [{ source: "nvml", state: "ok", driver: { calls: 0, seconds: driverSeconds, periodSeconds: 2 } }];
  const agent = { intervalSeconds: 2 };
  return { at, time: at, agent, host: {}, devices: [device], findings: [], sources } as unknown as Snapshot;
}

/** A neighbour uses 30% of a GPU at 200 W. With the job's 60% it draws 600 W, of which 400 W are the job's. */
function measure(fromMs: number, forMs: number) {
  const usage = new Usage();
  const pace = new SamplingPace();
  const endMs = fromMs + forMs + 40;
  for (let at = 0; at < endMs; at += Math.min(2000, pace.periodMs)) {
    const jobMs = Math.min(Math.max(at - fromMs, 0), forMs);
    const isOn = jobMs > 0 && jobMs < forMs;
    // Its memory has a peak that lasts a twentieth of the time.
    const memoryBytes = Math.abs(jobMs / forMs - 0.8) < 0.025 ? 12 * GIB : 4 * GIB;
    const job = isOn ? [{ pid: JOB, memoryBytes, utilization: 0.6 }] : [];
    const snapshot = snapshotAt(at, {
      processes: [{ pid: 9, memoryBytes: 30 * GIB, utilization: 0.3 }, ...job],
      utilization: isOn ? 0.9 : 0.3,
      lanes: { sm: 0.9, dram: 0.9 },
      powerWatts: isOn ? 600 : 200,
      counters: { energyJoules: 5000 + 0.2 * at + 0.4 * jobMs },
    });
    usage.add(snapshot, isOwn);
    pace.follow(snapshot, at);
  }
  usage.endAt(endMs);
  return usage;
}

/** One reading a second of a job that has the device to itself. */
function alone(seconds: number, readings: (second: number) => Partial<Device>) {
  const usage = new Usage();
  const processes = [{ pid: JOB, memoryBytes: GIB }];
  for (let second = 0; second <= seconds; second++) {
    usage.add(
      snapshotAt(second * 1000, { processes, counters: { energyJoules: 100 * second }, ...readings(second) }),
      isOwn,
    );
  }
  return usage;
}

describe("a job beside another on one GPU", () => {
  it.each([3, 60, 3600])(
    "of %i s has its energy within 3 percent, and its peak memory, whenever it starts",
    (seconds) => {
      for (const fromMs of [1, 13, 26, 49, 777, 2222]) {
        const use = measure(fromMs, seconds * 1000).result();
        expect(Math.abs(use.energyJoules! / (400 * seconds) - 1)).toBeLessThan(0.03);
        expect(use.peakMemoryBytes).toBe(12 * GIB);
        expect(use.meanMemoryBytes! / GIB).toBeCloseTo(4.4, 0);
      }
    },
  );

  it("is not given the lanes of both, nor a limit that follows from them", () => {
    const { devices, findings } = measure(0, 3000).result();
    expect([devices[0].meanLanes, findings]).toEqual([{}, []]);
    expect(devices[0].meanActiveRatio).toBeCloseTo(0.6);
  });

  it("has no energy when the driver does not say who works", () => {
    const use = alone(5, () => ({ utilization: 1, processes: [{ pid: JOB, memoryBytes: GIB }, { pid: 9 }] })).result();
    expect(use).toMatchObject({
      energyJoules: undefined,
      peakMemoryBytes: GIB,
      devices: [{ unknownEnergySeconds: 5 }],
    });
  });

  it("keeps a short timeline with the peak in it", () => {
    const { moments } = measure(0, 3_600_000).timeline;
    expect(moments.length).toBeLessThanOrEqual(1000);
    expect(moments.some(({ devices }) => [...devices.values()][0]?.memoryBytes === 12 * GIB)).toBe(true);
  });
});

it("names the limits of a job that is too short for the agent's findings", () => {
  const lanes = { sm: 0.7, tensor: 0.2, dram: 0.9 };
  const use = alone(4, (second) => ({ utilization: 1, lanes, throttled: { power_cap: second >= 2 } })).result();
  expect(use).toMatchObject({
    energyJoules: 400,
    devices: [{ throttledSeconds: 2.5, meanLanes: { dram: expect.closeTo(0.9) } }],
  });
  expect(use.findings.map(({ kind }) => kind)).toEqual(["power_capped", "memory_bandwidth_bound"]);
});

it("counts neither a pause of the sampler nor a time without a list of processes as measured", () => {
  const usage = alone(6, (second) => (second === 3 ? { processes: undefined } : {}));
  usage.add(snapshotAt(60_000, { processes: [{ pid: JOB }], counters: { energyJoules: 6000 } }), isOwn);
  expect(usage.result()).toMatchObject({ energyJoules: 500, measuredSeconds: 5 });
});

it("spends at most a fifth of the time in a slow driver", () => {
  const pace = new SamplingPace();
  for (let round = 0; round < 40; round++) pace.follow(snapshotAt(0, {}, round * 0.08), 0);
  expect(pace.periodMs).toBeCloseTo(400, 0);
});

it("lets a late first reading stand for the time since the start, and says how long that was", () => {
  const usage = new Usage();
  usage.beginAt(200);
  for (const at of [1000, 2000]) {
    usage.add(
      snapshotAt(at, { processes: [{ pid: JOB }], powerWatts: 100, counters: { energyJoules: at / 10 } }),
      isOwn,
    );
  }
  usage.endAt(2200);
  expect(usage.result()).toMatchObject({ energyJoules: 200, measuredSeconds: 2, estimatedSeconds: 0.8 });
});
