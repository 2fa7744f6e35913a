import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Device, DeviceProcess } from "../../../../agent/model/device.ts";
import { anAllocation, aPod, aProcess, fakeNode, inPod } from "../../../support/fake-node.ts";

const GIB = 2 ** 30;
const processes = [1, 2, 3, 4].map((pid) => aProcess(pid));

/** Each workload's first share after ten seconds. PID 9 is nobody's. */
function sharesOn(...devices: Partial<Device>[]) {
  const { workloads } = fakeNode().run(11, { devices, processes });
  return workloads.map(({ shares: [{ activeSeconds, energyJoules }] }) =>
    [activeSeconds, energyJoules].map((value) => value && Number(value.toFixed(3))),
  );
}
const gpu = (utilization: number, ...users: DeviceProcess[]) => ({ utilization, powerWatts: 400, processes: users });
const using = (pid: number, utilization?: number) => ({ pid, utilization });
const NOTHING = [undefined, undefined];

describe("one device", () => {
  it("shared by four pods shows four, which add up to the device", () => {
    const seeds = [1, 2, 3, 4];
    const snapshot = fakeNode().run(11, {
      devices: [gpu(0.8, ...seeds.map((pid) => ({ pid, utilization: 0.2 * pid, memoryBytes: pid * GIB })))],
      processes: seeds.map((seed) => aProcess(seed, inPod(seed))),
      pods: seeds.map((seed) => aPod(seed)),
      allocations: seeds.map((seed) => anAllocation(seed)),
    });
    // They report 200% between them, so each gets its tenths of 8 busy seconds and 4,000 J.
    expect(snapshot.workloads).toMatchObject(
      seeds.map((seed) => ({
        pod: `pod-${seed}`,
        shares: [
          {
            memoryBytes: seed * GIB,
            activeRatio: expect.closeTo(0.08 * seed),
            powerWatts: expect.closeTo(40 * seed),
            activeSeconds: expect.closeTo(0.8 * seed),
            energyJoules: expect.closeTo(400 * seed),
          },
        ],
      })),
    );
  });

  it.each<[string, Partial<Device>, unknown[]]>([
    ["goes to a sole user that is not measured", gpu(0.8, using(1)), [[8, 4000]]],
    ["charges idle power to a sole holder", gpu(0, using(1, 0)), [[0, 4000]]],
    ["is not guessed for two users that are not measured", gpu(0.8, using(1), using(2)), [NOTHING, NOTHING]],
    ["is not guessed when it is busy and all report 0", gpu(0.8, using(1, 0), using(2, 0)), [NOTHING, NOTHING]],
    ["is not given to a user beside an unknown one", gpu(0.8, using(1), using(9)), [NOTHING]],
    ["keeps an unknown process's use unattributed", gpu(0.8, using(1, 0.2), using(9, 0.6)), [[2, 1000]]],
    ["keeps what nobody reports unattributed", gpu(0.8, using(1, 0.4), using(2)), [[4, 2000], NOTHING]],
    [
      "charges nothing to an idle holder beside a worker",
      gpu(0.8, using(1, 0.8), using(2, 0)),
      [
        [8, 4000],
        [0, 0],
      ],
    ],
    [
      "charges power, but no busy time, for video work",
      gpu(0.5, using(1, 0.5), { ...using(2, 0), decoderUtilization: 0.5 }),
      [
        [5, 2000],
        [0, 2000],
      ],
    ],
    [
      "gives no energy where it has no power reading",
      { ...gpu(0.8, using(1)), powerWatts: undefined },
      [[8, undefined]],
    ],
  ])("%s", (_case, device, expected) => {
    expect(sharesOn(device)).toEqual(expected);
  });

  it("leaves unknown process memory out", () => {
    const { workloads } = fakeNode().run(1, { devices: [gpu(0, { pid: 1 }, { pid: 2, memoryBytes: GIB })], processes });
    expect(workloads.map(({ shares }) => shares[0].memoryBytes)).toEqual([undefined, GIB]);
  });
});

describe("MIG", () => {
  const instance = (partition: string, slices: number, sm?: number) => {
    return { partition, profile: `${slices}g.${10 * slices}gb`, uuids: [], lanes: sm === undefined ? sm : { sm } };
  };
  const users = [1, 2].map((pid) => ({ pid, partition: `${pid}` }));

  it("weighs each instance by its size and activity", () => {
    const partitions = [instance("1", 3, 0.7), instance("2", 1, 0.7), instance("3", 1, 0)];
    expect(sharesOn({ powerWatts: 400, partitions, processes: users })).toEqual([
      [3, 3000],
      [1, 1000],
    ]);
  });

  it("without lanes gives the card only to a sole user", () => {
    const device = { powerWatts: 400, partitions: [instance("1", 3), instance("2", 1)] };
    expect(sharesOn({ ...device, processes: users })).toEqual([NOTHING, NOTHING]);
    expect(sharesOn({ ...device, processes: users.slice(1) })).toEqual([[undefined, 4000]]);
  });
});

describe("a card with several dies", () => {
  const die = (utilization: number, ...pids: number[]) => {
    return { card: "board", utilization, processes: pids.map((pid) => ({ pid })) };
  };

  it("counts its power once, by each die's activity", () => {
    expect(sharesOn({ ...die(0.2, 1), powerWatts: 100 }, die(0.6, 2), die(0.2, 9), die(0))).toEqual([
      [2, 200],
      [6, 600],
    ]);
  });

  it("spreads idle power over the dies of a sole holder", () => {
    const devices = [{ ...die(0), powerWatts: 40 }, die(0, 1), die(0, 1)];
    const [{ shares }] = fakeNode().run(2, { devices, processes }).workloads;
    expect(shares.map((share) => share.powerWatts)).toEqual([20, 20]);
  });

  it("does not give a busy die's part to the user of another", () => {
    const unlisted = { card: "board", utilization: 0.5 };
    expect(sharesOn({ ...die(0.5, 1), powerWatts: 100 }, unlisted)).toEqual([[5, 500]]);
  });
});

it("whatever is read, shares never exceed their device and totals never fall", () => {
  const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined });
  const ratio = maybe(fc.integer({ min: 0, max: 10 }).map((tenths) => tenths / 10));
  const user = fc.record({ pid: fc.integer({ min: 1, max: 5 }), utilization: ratio, decoderUtilization: ratio });
  const die = fc.record({ utilization: ratio, processes: maybe(fc.uniqueArray(user, { selector: ({ pid }) => pid })) });
  fc.assert(
    fc.property(fc.array(fc.tuple(die, die), { minLength: 2, maxLength: 12 }), (rounds) => {
      const node = fakeNode();
      const latest = new Map<string, { uuid: string; activeSeconds: number; energyJoules: number }>();
      let busy = 0;
      for (const [second, [first, other]] of rounds.entries()) {
        const devices = [
          { ...first, card: "c", powerWatts: 100 },
          { ...other, card: "c" },
        ];
        const snapshot = node.run(1, { devices, processes });
        for (const { id, shares } of snapshot.workloads) {
          for (const { uuid, activeSeconds = 0, energyJoules = 0 } of shares) {
            expect(energyJoules).toBeGreaterThanOrEqual(latest.get(id + uuid)?.energyJoules ?? 0);
            expect(activeSeconds).toBeGreaterThanOrEqual(latest.get(id + uuid)?.activeSeconds ?? 0);
            latest.set(id + uuid, { uuid, activeSeconds, energyJoules });
          }
        }
        busy = snapshot.devices[0].counters.busySeconds ?? busy;
        const totals = [...latest.values()];
        const active = totals.reduce((sum, one) => sum + (one.uuid === "GPU-0" ? one.activeSeconds : 0), 0);
        expect(active).toBeLessThanOrEqual(busy + 1e-9);
        expect(totals.reduce((sum, one) => sum + one.energyJoules, 0)).toBeLessThanOrEqual(100 * second + 1e-9);
      }
    }),
  );
});
