import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createAccounting, ENDED_ACCOUNT_MS, MAX_ENDED_ACCOUNTS } from "../../../../agent/pipeline/accounting/index.ts";
import { aDevice } from "../../../support/builders.ts";

const holds = (pod: string, fields = {}) => ({
  uuid: "GPU-0",
  namespace: "ml",
  pod,
  container: "main",
  resource: "nvidia.com/gpu",
  ...fields,
});
const runs = (pod: string | undefined, utilization?: number) => ({ pid: 1, workload: pod, utilization });
const instance = (partition: string, profile: string, sm?: number) => ({
  partition,
  profile,
  uuids: [],
  lanes: { sm },
  memoryUsedBytes: 2 ** 30,
});

/** A node whose rounds are a second apart. The first device of each round carries the card's 140 W. */
function node() {
  const account = createAccounting(1000);
  let at = 0;
  let accounts = [];
  return {
    pause: (seconds: number) => (at += seconds * 1000),
    run(rounds: number, devices: object[], allocations: ReturnType<typeof holds>[]) {
      const workloads = allocations.map(({ namespace, pod }) => ({ id: pod, namespace, pod })) as never;
      for (let round = 0; round < rounds; round++, at += 1000) {
        const metered = devices.map((fields, index) =>
          aDevice({ index, counters: index === 0 ? { energyJoules: 5e6 + 0.14 * at } : {}, ...fields }),
        );
        accounts = account({ devices: metered, workloads, allocations }, at) ?? [];
      }
      return accounts;
    },
  };
}

/** By pod: seconds held, idle and unmeasured, and joules. */
function figures(accounts) {
  const rounded = (value?: number) => value && Number(value.toFixed(6));
  return Object.fromEntries(
    accounts.map((one) => [
      one.pod,
      [one.seconds, one.idleSeconds, one.unmeasuredSeconds, one.energyJoules].map(rounded),
    ]),
  );
}
const after70Seconds = (devices: object[], allocations) => figures(node().run(71, devices, allocations));

describe("an account", () => {
  it("opens at 0, and charges a pod that runs nothing its time and energy", () => {
    expect(figures(node().run(1, [{ utilization: 0 }], [holds("a")]))).toEqual({ a: [0, 0, 0, 0] });
    expect(after70Seconds([{ utilization: 0, processes: [] }], [holds("a")])).toEqual({ a: [70, 70, 0, 9800] });
  });

  it.each([
    ["light work", { utilization: 0.1 }],
    ["a busy decoder", { utilization: 0, lanes: { nvdec: 0.6 } }],
  ])("has no idle time with %s", (_, device) => {
    expect(after70Seconds([device], [holds("a")])).toEqual({ a: [70, 0, 0, 9800] });
  });

  it("takes no unread device for an idle one", () => {
    expect(after70Seconds([{ counters: {} }], [holds("a")])).toEqual({ a: [70, undefined, 70, undefined] });
  });

  it("hands a device over without counting a second twice, and keeps the last figures for a while", () => {
    const { run } = node();
    run(600, [{ utilization: 0 }], [holds("job")]);
    const late = run(ENDED_ACCOUNT_MS / 1000, [{ utilization: 0 }], [holds("next")]);
    expect(figures(late)).toMatchObject({ job: [600, 600, 0, 84000], next: [1199, 1199, 0, 167860] });
    expect(Object.keys(figures(run(1, [{ utilization: 0 }], [holds("next")])))).toEqual(["next"]);
  });

  it("goes on from its total when the allocation comes back, and fills in no pause", () => {
    const { run, pause } = node();
    run(10, [{ utilization: 1 }], [holds("a")]);
    run(30, [{ utilization: 1 }], []);
    run(6, [{ utilization: 1 }], [holds("a")]);
    pause(3600);
    expect(figures(run(6, [{ utilization: 1 }], [holds("a")]))).toEqual({ a: [20, 0, 0, 2800] });
  });

  it("is forgotten, oldest first, when too many have ended", () => {
    const { run } = node();
    const crowd = Array.from({ length: MAX_ENDED_ACCOUNTS }, (_, n) => holds(`pod-${n}`));
    run(1, [{ utilization: 0 }], [holds("oldest")]);
    run(1, [{ utilization: 0 }], crowd);
    expect(run(1, [{ utilization: 0 }], []).map(({ pod }) => pod)).toEqual(crowd.map(({ pod }) => pod));
  });
});

describe("a time-sliced device", () => {
  const HALF = { busy: [35, 0, 0, 4900], idle: [35, 35, 0, 4900], unknown: [35, undefined, 35, 4900] };

  it.each([
    ["only one runs a process", [runs("a", 0.9)], "busy", "idle"],
    ["only one runs a process, whose use is not reported", [runs("a")], "busy", "idle"],
    ["the other's process sleeps", [runs("a", 0.9), runs("b", 0)], "busy", "idle"],
    ["both run processes whose use is not reported", [runs("a"), runs("b")], "unknown", "unknown"],
    ["the work is done by a process of neither", [runs(undefined, 0.9), runs("b", 0)], "unknown", "unknown"],
    ["no process owns up to the work", [runs("a", 0), runs("b", 0)], "unknown", "unknown"],
    ["the processes cannot be read", undefined, "unknown", "unknown"],
  ])("is divided when %s", (_, processes, a, b) => {
    const accounts = after70Seconds([{ utilization: 0.9, processes }], [holds("a"), holds("b")]);
    expect(accounts).toEqual({ a: HALF[a], b: HALF[b] });
  });

  it("counts a pod once, however many of its containers share the claim", () => {
    const accounts = node().run(9, [{ utilization: 0 }], [holds("a"), holds("a", { container: "side" }), holds("b")]);
    expect(accounts.map(({ seconds }) => seconds)).toEqual([2, 2, 4]);
  });
});

describe("a part of a device", () => {
  const partitions = [instance("1", "3g.40gb", 0.8), instance("2", "1g.10gb", 0), instance("3", "1g.10gb")];
  const tenants = ["1", "2", "3"].map((partition) => holds(`on-${partition}`, { partition }));

  it("counts by its size when it is a MIG instance", () => {
    expect(after70Seconds([{ partitions }], tenants)).toEqual({
      "on-1": [30, 0, 0, 4200],
      "on-2": [10, 10, 0, 1400],
      "on-3": [10, undefined, 10, 1400],
    });
  });

  it("keeps its size while the device is down", () => {
    const { run } = node();
    run(1, [{ partitions }], tenants);
    expect(figures(run(70, [{ up: false, counters: {} }], tenants))["on-1"]).toEqual([30, 0, 30, 0]);
  });

  it("is not taken for the whole GPU when its claim names no instance", () => {
    const accounts = after70Seconds([{ partitions }], [tenants[0], holds("claim")]);
    expect([accounts["on-1"][0], accounts.claim[0]]).toEqual([30, 10]);
  });

  it("counts by its cores on an NPU", () => {
    const npu = { vendor: "furiosa", utilization: 0.25, cores: { 0: 1, 1: 0, 2: 0, 3: 0 } };
    expect(after70Seconds([npu], [holds("a", { partition: "0-1" }), holds("b", { partition: "3" })])).toEqual({
      a: [35, 0, 0, 4900],
      b: [17.5, 17.5, 0, 2450],
    });
  });

  it("gets its part of the card's energy when it is a die that has no reading of its own", () => {
    const die = { vendor: "rebellions", card: "card", utilization: 0 };
    expect(after70Seconds([die, die], [holds("a", { uuid: "GPU-1" })])).toEqual({ a: [70, 70, 0, 4900] });
  });

  it("never makes more time or energy than the device had, whatever the kubelet lists", () => {
    const allocation = fc
      .record({ pod: fc.constantFrom("a", "b", "c"), partition: fc.constantFrom(undefined, "1", "2", "3", "gone") })
      .map(({ pod, partition }) => holds(pod, { partition }));
    const stage = fc.record({
      device: fc.constantFrom({ partitions }, { utilization: 0 }, { up: false }),
      allocations: fc.uniqueArray(allocation, { selector: ({ pod, partition }) => `${pod}/${partition}` }),
    });
    const property = fc.property(fc.array(stage, { minLength: 1, maxLength: 8 }), (stages) => {
      const { run } = node();
      const accounts = stages.map(({ device, allocations }) => run(1, [device], allocations)).at(-1);
      const sum = (field: string) => accounts.reduce((total, account) => total + (account[field] ?? 0), 0);
      expect(sum("seconds")).toBeLessThan(stages.length - 1 + 1e-9);
      expect(sum("energyJoules")).toBeLessThan(140 * (stages.length - 1) + 1e-6);
      expect(sum("idleSeconds") + sum("unmeasuredSeconds")).toBeLessThan(sum("seconds") + 1e-9);
    });
    fc.assert(property, { seed: 15 });
  });
});
