import { expect, it } from "vitest";
import { createRetention } from "../../../../agent/pipeline/join/retention.ts";

it("keeps a bounded number of entries however fast keys come and go", () => {
  let created = 0;
  const retained = createRetention(() => ++created, 10);
  for (let round = 0; round < 1000; round++) {
    retained.use("steady", round);
    retained.use(`passing-${round}`, round);
    retained.sweep(round);
  }
  const before = created;
  const kept = Array.from({ length: 1000 }, (_, round) => retained.use(`passing-${round}`, 1000) <= before);
  expect(kept.filter(Boolean)).toHaveLength(11);
  expect(retained.use("steady", 1000)).toBe(1);
});
