import fc from "fast-check";
import { expect, it } from "vitest";
import { History, MAX_HISTORY_SNAPSHOTS } from "../../../agent/scheduler/history.ts";
import { aSnapshot } from "../../support/builders.ts";

const kept = (history) => JSON.parse(history.json()).snapshots;

it("keeps the latest snapshots, oldest first", () => {
  const history = new History();
  expect(kept(history)).toEqual([]);
  for (let at = 0; at < 1000; at++) history.add(aSnapshot({ at }));
  expect(kept(history).map(({ at }) => at)).toEqual(
    Array.from({ length: MAX_HISTORY_SNAPSHOTS }, (_, index) => 880 + index),
  );
});

it("holds an unbroken run up to the newest within its bytes, whatever their sizes", () => {
  fc.assert(
    fc.property(
      fc.array(fc.nat(1500), { minLength: 1, maxLength: 300, size: "max" }),
      fc.integer({ min: 4000, max: 400_000 }),
      (sizes, bytes) => {
        const history = new History(bytes);
        const all = sizes.map((size, at) => aSnapshot({ at, host: { hostname: "é".repeat(size) } }));
        for (const snapshot of all) history.add(snapshot);
        const snapshots = kept(history);
        expect(snapshots.length).toBeGreaterThan(0);
        expect(JSON.stringify(snapshots)).toBe(JSON.stringify(all.slice(-snapshots.length)));
        expect(history.json().length).toBeLessThan(bytes + 40);
      },
    ),
  );
});
