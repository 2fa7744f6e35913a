import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createLedger } from "../../../../agent/pipeline/devices/ledger.ts";
import { aDevice } from "../../../support/builders.ts";

/** Posts one reading a second, or at `at`, and returns the counters after each. */
function post(...readings) {
  const ledger = createLedger(1000);
  return readings.map(({ at, ...fields }, index) => {
    const now = at ?? index * 1000;
    return ledger([{ at: now, device: aDevice(fields) }], now)[0].counters;
  });
}

describe("integrals", () => {
  it("add up utilization, lanes, throttling and power over time", () => {
    const busy = {
      utilization: 0.5,
      lanes: { tensor: 0.25 },
      powerWatts: 300,
      throttled: { power_cap: true, hw_thermal: false },
    };
    expect(post(busy, busy, { ...busy, at: 3000 })[2]).toMatchObject({
      busySeconds: 1.5,
      laneActiveSeconds: { tensor: 0.75 },
      energyJoules: 900,
      throttledSeconds: { power_cap: 3, hw_thermal: 0 },
    });
  });

  it("count a repeated sample once", () => {
    const ledger = createLedger(1000);
    const sample = (at) => [{ at, device: aDevice({ powerWatts: 100 }) }];
    ledger(sample(0), 0);
    ledger(sample(1000), 1000);
    expect(ledger(sample(1000), 2000)[0].counters.energyJoules).toBe(100);
  });

  it("do not fill in the time that a device was down or the agent was suspended", () => {
    const on = { powerWatts: 100 };
    const joules = post(on, on, { up: false }, on, on, { ...on, at: 60_000 }).map((one) => one.energyJoules);
    expect(joules).toEqual([0, 100, undefined, 100, 200, 200]);
  });

  it("are absent with their reading", () => {
    expect(JSON.stringify(post({}, {}))).toBe("[{},{}]");
  });
});

describe("the driver's totals", () => {
  const energy = (energyJoules, powerWatts?) => ({ counters: { energyJoules }, powerWatts });

  it("carry on over a reload", () => {
    expect(post(energy(5000), energy(5300), energy(10), energy(310)).map((one) => one.energyJoules)).toEqual([
      5000, 5300, 5300, 5600,
    ]);
  });

  it("do not burst when a counter dips and comes back", () => {
    const joules = post(...[1000, 0, 0, 1010].map((raw) => energy(raw))).map((one) => one.energyJoules);
    expect(joules).toEqual([1000, 1000, 1000, 1010]);
  });

  it("are not counted again after power stood in for them", () => {
    const joules = post(energy(5000, 100), energy(undefined, 100), energy(5200, 100), energy(5300, 100));
    expect(joules.map((one) => one.energyJoules)).toEqual([5000, 5100, 5200, 5300]);
  });

  it("lose no error to a reset", () => {
    const counts = post(...[4, 0, 2].map((corrected) => ({ counters: { eccErrors: { corrected } } })));
    expect(counts.map((one) => one.eccErrors?.corrected)).toEqual([4, 4, 6]);
  });

  const joulesOf = (values, watts) =>
    post(...values.map((value) => energy(value, watts))).map((one) => one.energyJoules);
  const ALL_ONES = (2 ** 48 - 1) / 1000;

  it("take nothing from one absurd reading of energy, even the first", () => {
    expect(joulesOf([5000, 5300, ALL_ONES, 5900, 6200], 300)).toEqual([5000, 5300, 5600, 5900, 6200]);
    const first = { ...energy(ALL_ONES, 300), powerLimitWatts: 400 };
    expect(post(first, energy(5300, 300), energy(5600, 300)).map((one) => one.energyJoules)).toEqual([0, 300, 600]);
  });

  it("give way to power while energy stands still, and are followed again when it moves", () => {
    expect(joulesOf([0, 0, 0, 0, 290, 580], 300)).toEqual([0, 300, 600, 900, 1190, 1480]);
  });

  it("follow a counter that moves less often than it is read", () => {
    const readings = [100, 100, 160, 160, 220].map((joules, step) => ({ ...energy(joules, 300), at: step * 100 }));
    expect(post(...readings).map((one) => one.energyJoules)).toEqual([100, 100, 160, 160, 220]);
  });

  it.each([
    ["dips to 0 and returns", [500, 0, 500, 501], [500, 500, 500, 501]],
    ["dips part of the way and returns", [500, 200, 200, 502], [500, 500, 500, 502]],
    ["leaps and returns", [5, 2 ** 40, 5, 6], [5, 5, 5, 6]],
    ["starts with all ones", [2 ** 32 - 1, 3], [undefined, 3]],
  ])("count no error twice when a count %s", (_, values, expected) => {
    const counts = post(...values.map((corrected) => ({ counters: { eccErrors: { corrected } } })));
    expect(counts.map((one) => one.eccErrors?.corrected)).toEqual(expected);
  });

  it("believe a fall or a leap that lasts, and a fall after the device was down", () => {
    const replays = (pcieReplays, seconds) => ({ counters: { pcieReplays }, at: seconds * 1000 });
    const last = (...readings) => post(...readings).at(-1)!.pcieReplays;
    expect(last(replays(500, 0), replays(2, 1), replays(2, 40), replays(3, 41))).toBe(503);
    expect(last(replays(5, 0), replays(9e6, 1), replays(9e6, 40))).toBe(9e6);
    expect(last(replays(1, 0), { up: false, at: 1000 }, replays(0, 2), replays(1, 3))).toBe(2);
  });

  it("never go down, whatever the driver says", () => {
    const raw = fc.option(fc.double({ min: 0, max: 1e13, noNaN: true }), { nil: undefined });
    fc.assert(
      fc.property(fc.array(fc.tuple(raw, raw)), (readings) => {
        const totals = post(...readings.map(([joules, watts]) => energy(joules, watts))).flatMap(
          (one) => one.energyJoules ?? [],
        );
        expect(totals).toEqual(totals.toSorted((a, b) => a - b));
      }),
    );
  });
});
