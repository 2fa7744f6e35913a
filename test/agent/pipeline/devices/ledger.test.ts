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
    expect(joules.map((one) => one.energyJoules)).toEqual([5000, 5100, 5100, 5200]);
  });

  it("lose no error to a reset", () => {
    const counts = post(...[4, 0, 2].map((corrected) => ({ counters: { eccErrors: { corrected } } })));
    expect(counts.map((one) => one.eccErrors?.corrected)).toEqual([4, 4, 6]);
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
