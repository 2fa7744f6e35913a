import { expect, it, onTestFinished } from "vitest";
import { Inventory } from "../../../../../dist/agent/vendors/nvidia/nvml/inventory.js";
import { DriverPace } from "../../../../../dist/agent/vendors/nvidia/nvml/pace.js";
import { Readers } from "../../../../../dist/agent/vendors/nvidia/nvml/readers.js";
import { simulateNvml } from "../../../../simulators/nvml/index.ts";
import { fakeClock } from "../../../../support/builders.ts";
import { eventually, scratch } from "../../../../support/processes.ts";

it("gives up a hung start as soon as a later process gets through", async () => {
  const simulator = simulateNvml(["h100"]);
  const clock = fakeClock();
  const pace = new DriverPace(clock, 1000);
  const readers = new Readers(new Inventory(clock, pace, scratch()), clock, pace);
  onTestFinished(() => readers.close());
  readers.libraries = [simulator.library];
  // With the longest patience, only the overtaking can end the hung start within this test.
  for (let times = 0; times < 3; times++) readers.allowSlowerStart();

  simulator.setDriver({ fault: "hang" });
  let looks = 0;
  const hung = readers.call(readers.create(), {}, (step, waitedMs) => {
    if (step !== "" && waitedMs >= 1000) looks++;
  });
  await eventually(() => expect(looks).toBeGreaterThan(0));
  simulator.setDriver({ fault: undefined });

  // One that began at the same time proves nothing: the driver starts them in any order.
  expect((await readers.call(readers.create(), {}, () => {})).reply.read).toHaveLength(1);
  const before = looks;
  await eventually(() => expect(looks).toBeGreaterThan(before + 1));

  clock.advance(2000);
  await readers.call(readers.create(), {}, () => {});
  expect((await hung).failure.kind).toBe("released");
});
