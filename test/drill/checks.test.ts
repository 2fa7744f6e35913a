// Every check of the drill can fail: each gets a scrape that keeps its invariant, and one that breaks it.
import { describe, expect, it } from "vitest";
import { checkDuplicates, checkValues, counterCheck, failureCheck, type Scrape, type Violation } from "./checks.ts";
import { checkGrowth, periodsOf } from "./footprint.ts";
import { Health, type Part } from "./health.ts";
import { LENIENT, STRICT } from "./limits.ts";
import { KINDS, planOf } from "./plan.ts";
import { type Series, Truth } from "./truth.ts";

const at = (seconds: number, series: Series[] = [], more: Partial<Scrape> = {}): Scrape => ({
  start: seconds * 1000,
  end: seconds * 1000 + 10,
  series,
  duplicates: 0,
  ...more,
});
const of = (name: string, value: number, labels = {}) => ({
  name: `accel_${name}`,
  labels: { uuid: "A", ...labels },
  value,
});
const broken = (violations: Violation[]) => violations.map(({ invariant }) => invariant);

describe("failed scrapes", () => {
  it("are all reported with strict timing", () => {
    const check = failureCheck(STRICT);
    const scrapes = [at(1), at(2, [], { failure: "timeout" }), at(3), at(4, [], { failure: "error" })];
    expect(scrapes.map((scrape) => broken(check(scrape)))).toEqual([[], ["failed scrape"], [], ["failed scrape"]]);
  });

  it("are borne with lenient timing only after a time-out, and not for long", () => {
    const check = failureCheck(LENIENT);
    expect(broken(check(at(1, [], { failure: "error" })))).toEqual(["failed scrape"]);
    expect(broken(check(at(2, [], { failure: "timeout" })))).toEqual([]);
    expect(broken(check(at(33, [], { failure: "timeout" })))).toEqual(["failed scrape"]);
  });
});

it("reports duplicate series", () => {
  expect([0, 1].map((duplicates) => broken(checkDuplicates(at(1, [], { duplicates }))))).toEqual([
    [],
    ["duplicate series"],
  ]);
});

describe("values", () => {
  const truth = new Truth();
  truth.plant("accel_power_watts", { uuid: "A" }, 100, 0);
  truth.plant("accel_power_watts", { uuid: "A" }, 101, 10_000);
  truth.plant("accel_power_watts", { uuid: "A" }, undefined, 30_000);
  truth.plant("accel_power_watts", { uuid: "B" }, 200, 0);
  truth.raiseXid("A", 79);

  it.each<[string, number, Series, string[]]>([
    ["the current one", 20, of("power_watts", 101), []],
    ["one that was true 6 s ago", 16, of("power_watts", 100), []],
    ["one that was true 8 s ago", 18, of("power_watts", 100), ["stale value"]],
    ["the last one of a reading that is gone", 38, of("power_watts", 101), ["stale value"]],
    ["a zero", 20, of("power_watts", 0), ["invented value"]],
    ["another device's", 20, of("power_watts", 200), ["invented value"]],
    ["one that is yet to come", 5, of("power_watts", 101), ["invented value"]],
    ["one for a lane that the device lacks", 20, of("lane_active_ratio", 0, { lane: "sm" }), ["invented value"]],
    ["NaN in any family", 20, of("clock_hertz", Number.NaN), ["invented value"]],
    ["an XID that was raised", 20, of("xid_errors_total", 1, { xid: "79" }), []],
    ["an XID counted twice", 20, of("xid_errors_total", 2, { xid: "79" }), ["invented value"]],
  ])("%s", (_, seconds, series, expected) => {
    expect(broken(checkValues(at(seconds, [series]), truth, STRICT))).toEqual(expected);
  });
});

describe("counters", () => {
  it.each<[string, Series, Series, string[]]>([
    ["that grow", of("energy_joules_total", 100), of("energy_joules_total", 900), []],
    ["that go down", of("energy_joules_total", 100), of("energy_joules_total", 99), ["counter went down"]],
    [
      "that go down under a new name",
      of("pcie_replays_total", 3, { device: "gpu0" }),
      of("pcie_replays_total", 0, { device: "gpu7" }),
      ["counter went down"],
    ],
    ["that outrun the power", of("energy_joules_total", 0), of("energy_joules_total", 1e4), ["invented value"]],
    ["that outrun the time", of("busy_seconds_total", 0), of("busy_seconds_total", 60), ["invented value"]],
  ])("%s, after an absence", (_, before, after, expected) => {
    const check = counterCheck(STRICT);
    expect(broken([at(1, [before]), at(2), at(3, [after])].flatMap(check))).toEqual(expected);
  });

  it.each([
    [40, []],
    [60, ["invented value"]],
  ])("of an account that read 0 for 40 s, and then %d s", (total, expected) => {
    const account = (second: number, value: number) => at(second, [of("allocation_seconds_total", value)]);
    const scrapes = [at(1), account(2, 0), account(41, 0), account(42, total)];
    expect(broken(scrapes.flatMap(counterCheck(STRICT)))).toEqual(expected);
  });
});

describe("health", () => {
  const gpu: Part = {
    name: "gpu",
    series: [["accel_device_up", { uuid: "A" }, 1]],
    listed: ["accel_device_up", { uuid: "A" }],
  };
  const [up, down] = [[of("device_up", 1)], [of("device_up", 0)]];
  /** The GPU is well at first, and blinded from second 10 to 30. */
  function afterStart(limits = STRICT) {
    const health = new Health([gpu], limits, 0);
    health.check(at(1, up));
    health.troubles.push({ touches: ["gpu"], blinds: ["gpu"], from: 10_000, blindedTo: 30_000, to: 30_000 });
    health.troubles.push({ touches: ["another"], from: 0 });
    return health;
  }

  it.each<[string, Scrape[], string[]]>([
    ["down during its fault, and back soon", [at(11, up), at(20, down), at(80, down), at(85, up)], []],
    ["down during another's fault", [at(5, down)], ["healthy part missing"]],
    ["down again after it was back", [at(40, up), at(41, down)], ["healthy part missing"]],
    ["no longer listed", [at(20)], ["healthy part missing"]],
    ["up though it cannot be read", [at(20, up)], ["stale value"]],
    ["never back, which is said once", [at(91, down), at(92, down)], ["no recovery"]],
    ["never back, after a reading from before the end", [at(31, up), at(91, down)], ["no recovery"]],
  ])("a part that is %s", (_, scrapes, expected) => {
    const health = afterStart();
    expect(broken(scrapes.flatMap((scrape) => health.check(scrape)))).toEqual(expected);
  });

  it("bears a short absence with lenient timing", () => {
    const health = afterStart(LENIENT);
    expect([at(40, up), at(50, down), at(71, down)].map((scrape) => broken(health.check(scrape)))).toEqual([
      [],
      [],
      ["healthy part missing"],
    ]);
  });

  it("is settled only when the part is back, and says how long that took", () => {
    const health = afterStart();
    health.check(at(42, down));
    expect(health.settled).toBe(false);
    health.check(at(43, up));
    expect([health.settled, health.slowestRecovery.get("gpu")]).toEqual([true, 12_000]);
  });
});

describe("growth", () => {
  const flat = {
    mainMegabytes: 40,
    mainDescriptors: 30,
    allMegabytes: 70,
    allDescriptors: 70,
    pssMegabytes: 99,
    processes: 5,
  };
  const growthOf = (change: (sample: number) => object) =>
    checkGrowth(periodsOf(Array.from({ length: 100 }, (_, sample) => ({ ...flat, ...change(sample) }))), 0.6);

  it("is not a burst, nor the warm-up", () => {
    expect(growthOf((sample) => (sample === 97 ? { mainDescriptors: 530 } : {}))).toEqual([]);
    expect(growthOf((sample) => (sample < 15 ? { mainMegabytes: 20 } : {}))).toEqual([]);
  });

  it.each(["mainMegabytes", "mainDescriptors", "allMegabytes", "allDescriptors"])("is a leak of %s", (key) => {
    expect(growthOf((sample) => ({ [key]: flat[key] + sample / 2 }))).toMatchObject([
      { invariant: "growth", detail: expect.stringContaining(key) },
    ]);
  });
});

describe("a plan", () => {
  const outline = (seed: number) =>
    planOf(seed, 60_000)
      .flat()
      .map(({ kind, target, atMs }) => [kind, target, atMs]);

  it("follows from its seed", () => {
    expect(outline(1)).toEqual(outline(1));
    expect(outline(1)).not.toEqual(outline(2));
  });

  it("has a fault on every track in 20 s, and every kind in 15 minutes", () => {
    expect(planOf(3, 20_000).filter((steps) => steps.length === 0)).toEqual([]);
    expect(new Set(planOf(3, 900_000).flatMap((steps) => steps.map(({ kind }) => kind)))).toEqual(KINDS);
  });
});
